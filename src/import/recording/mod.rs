//! What `callscape record` writes.
