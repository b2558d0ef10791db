//! Checks one-sided communication.
