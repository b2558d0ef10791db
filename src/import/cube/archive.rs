//! Lists the members of a `.cubex` tar. The `tar` crate's own reader refuses the wrong checksums of CubeW 4.8.

use std::io;

use hashbrown::HashMap;

use crate::import::bytes::Bytes;

const BLOCK: u64 = 512;
const MAX_EXTENSION_HEADER: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub offset: u64,
    pub size: u64,
}

/// By file name, without any folder.
pub fn members(bytes: &Bytes) -> io::Result<HashMap<String, Member>> {
    let mut members = HashMap::new();
    let (mut position, mut buffer, mut large_size) = (0, Vec::new(), None);
    while position < bytes.size() {
        let header = tar::Header::from_byte_slice(bytes.slice(position, BLOCK as usize, &mut buffer)?).clone();
        if header.as_bytes().iter().all(|&byte| byte == 0) {
            break;
        }
        let damaged = |_| io::Error::other(format!("byte {position}: a damaged tar header; is this a Cube file?"));
        let size = large_size.take().map_or_else(|| header.entry_size(), Ok).map_err(damaged)?;
        let member = Member { offset: position + BLOCK, size };
        let path = String::from_utf8_lossy(&header.path_bytes()).into_owned();
        if size > bytes.size() - member.offset {
            let cause = format!("is cut short: {path} needs {size} bytes from byte {}, past the end", member.offset);
            return Err(io::Error::other(cause));
        }
        if header.entry_type().is_pax_local_extensions() && size <= MAX_EXTENSION_HEADER {
            // A size of 8 GiB or more does not fit into the next header, and stands here.
            let records = tar::PaxExtensions::new(bytes.slice(member.offset, size as usize, &mut buffer)?);
            let size = records.flatten().find(|record| record.key() == Ok("size"));
            large_size = size.and_then(|record| record.value().ok()?.parse().ok());
        } else if header.entry_type().is_file() {
            members.insert(path.rsplit('/').next().unwrap_or(&path).to_owned(), member);
        }
        position = member.offset + size.next_multiple_of(BLOCK);
    }
    Ok(members)
}
