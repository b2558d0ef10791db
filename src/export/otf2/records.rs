//! OTF2's framing: records of compressed integers, in chunks of a fixed size.

const CHUNK_START: [u8; 2] = [3, b'B'];
const TIMESTAMP: u8 = 5;
/// A type byte, a long length, a timestamp, and the file's last two bytes.
const MOST_FRAMING: usize = 1 + 9 + 9 + 2;
/// What a reference to nothing is written as.
pub const UNDEFINED: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub enum Field<'a> {
    Byte(u8),
    /// A count of bytes, and then those.
    Number(u64),
    /// Their count, and then each.
    Numbers(&'a [u64]),
    Full(u64),
    Text(&'a str),
}

impl Field<'_> {
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Byte(byte) => out.push(byte),
            Self::Number(UNDEFINED) => out.push(0xff),
            Self::Number(number) => {
                let count = 8 - number.leading_zeros() as usize / 8;
                out.push(count as u8);
                out.extend(&number.to_le_bytes()[..count]);
            }
            Self::Numbers(numbers) => {
                [numbers.len() as u64].iter().chain(numbers).for_each(|&number| Self::Number(number).write(out))
            }
            Self::Full(number) => out.extend(number.to_le_bytes()),
            Self::Text(text) => out.extend(text.bytes().filter(|&byte| byte != 0).chain([0])),
        }
    }
}

/// A `.def` or `.evt` file.
pub struct Records {
    bytes: Vec<u8>,
    payload: Vec<u8>,
    chunk_size: usize,
    /// Where the open chunk starts.
    chunk: usize,
    time: Option<u64>,
    pub events: u64,
    pub definitions: u64,
}

impl Records {
    pub fn new(chunk_size: usize) -> Self {
        let (bytes, payload) = (Vec::new(), Vec::new());
        let mut records = Self { bytes, payload, chunk_size, chunk: 0, time: None, events: 0, definitions: 0 };
        records.open_chunk();
        records
    }

    fn open_chunk(&mut self) {
        (self.chunk, self.time) = (self.bytes.len(), None);
        self.bytes.extend(CHUNK_START);
        [self.events + 1, 0].into_iter().for_each(|number| Field::Full(number).write(&mut self.bytes));
    }

    fn close_chunk(&mut self) {
        self.bytes[self.chunk + 10..][..8].copy_from_slice(&self.events.to_le_bytes());
    }

    pub fn define(&mut self, kind: u8, fields: &[Field<'_>]) {
        self.write(None, kind, fields, true);
        self.definitions += 1;
    }

    pub fn event(&mut self, time: u64, kind: u8, fields: &[Field<'_>]) {
        // Events that are one compressed integer state no length.
        self.write(Some(time), kind, fields, !matches!(kind, 12 | 13 | 16 | 17));
        self.events += 1;
    }

    fn write(&mut self, time: Option<u64>, kind: u8, fields: &[Field<'_>], states_length: bool) {
        self.payload.clear();
        fields.iter().for_each(|field| field.write(&mut self.payload));
        if self.bytes.len() + self.payload.len() + MOST_FRAMING >= self.chunk + self.chunk_size {
            self.close_chunk();
            self.bytes.resize(self.chunk + self.chunk_size, 0);
            self.open_chunk();
        }
        if let Some(time) = time.filter(|&time| self.time.replace(time) != Some(time)) {
            self.bytes.push(TIMESTAMP);
            Field::Full(time).write(&mut self.bytes);
        }
        self.bytes.push(kind);
        if states_length {
            self.bytes.push(self.payload.len().min(0xff) as u8);
            if self.payload.len() >= 0xff {
                Field::Full(self.payload.len() as u64).write(&mut self.bytes);
            }
        }
        self.bytes.extend(&self.payload);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.close_chunk();
        self.bytes.extend([2, 1]);
        self.bytes
    }
}
