//! A stream of values in frames, so that a large store is written and read without a second copy.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A frame ends with the first value that fills this many bytes.
const FRAME: usize = 1 << 16;

pub(crate) struct Writer<'a> {
    to: &'a mut dyn Write,
    frame: Vec<u8>,
    /// Nothing is written after the first error.
    result: io::Result<()>,
}

impl<'a> Writer<'a> {
    pub fn new(to: &'a mut dyn Write) -> Self {
        Self { to, frame: Vec::new(), result: Ok(()) }
    }

    pub fn put(&mut self, value: &impl Serialize) {
        self.frame = super::append(value, std::mem::take(&mut self.frame));
        if self.frame.len() >= FRAME {
            self.flush();
        }
    }

    /// Writes a list, which [`Reader::each`] reads.
    pub fn put_all<T: Serialize>(&mut self, count: usize, values: impl IntoIterator<Item = T>) {
        self.put(&count);
        values.into_iter().for_each(|value| self.put(&value));
    }

    fn flush(&mut self) {
        if self.result.is_ok() {
            let length = (self.frame.len() as u64).to_le_bytes();
            self.result = self.to.write_all(&length).and_then(|()| self.to.write_all(&self.frame));
        }
        self.frame.clear();
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.result
    }
}

pub(crate) struct Reader<'a> {
    from: Box<dyn Read + 'a>,
    frame: Vec<u8>,
    at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(from: Box<dyn Read + 'a>) -> Self {
        Self { from, frame: Vec::new(), at: 0 }
    }

    pub fn get<T: DeserializeOwned>(&mut self) -> Option<T> {
        if self.at == self.frame.len() {
            let mut length = [0; 8];
            self.from.read_exact(&mut length).ok()?;
            self.frame.clear();
            self.at = 0;
            self.from.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut self.frame).ok()?;
        }
        let (value, rest) = postcard::take_from_bytes(&self.frame[self.at..]).ok()?;
        self.at = self.frame.len() - rest.len();
        Some(value)
    }

    /// Hands on each value of a list with its position, for as long as `take` accepts them.
    pub fn each<T: DeserializeOwned>(&mut self, mut take: impl FnMut(usize, T) -> bool) -> Option<()> {
        (0..self.get::<usize>()?).try_for_each(|at| take(at, self.get()?).then_some(()))
    }

    /// A whole list.
    pub fn get_all<T: DeserializeOwned>(&mut self) -> Option<Vec<T>> {
        (0..self.get::<usize>()?).map(|_| self.get()).collect()
    }
}
