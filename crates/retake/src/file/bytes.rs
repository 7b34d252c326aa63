//! The plain parts of a payload: varints and packed JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Limits, Result};

pub(crate) fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(crate) fn put_json(value: &impl Serialize, limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
    let text = serde_json::to_vec(value).map_err(Error::invalid)?;
    limits.check_value_bytes(text.len() as u64)?;
    put_varint(text.len() as u64, out);
    let packed = miniz_oxide::deflate::compress_to_vec(&text, 8);
    put_varint(packed.len() as u64, out);
    out.extend(packed);
    Ok(())
}

/// The unread part of a payload.
pub(crate) struct Bytes<'a>(pub &'a [u8]);

fn too_short() -> Error {
    Error::damaged("a record is shorter than its contents")
}

impl<'a> Bytes<'a> {
    pub fn varint(&mut self) -> Result<u64> {
        let length = self.0.iter().take(9).position(|&byte| byte < 0x80).ok_or_else(too_short)? + 1;
        Ok(self
            .take(length as u64)?
            .iter()
            .rev()
            .fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
    }

    pub fn take(&mut self, length: u64) -> Result<&'a [u8]> {
        usize::try_from(length)
            .ok()
            .and_then(|length| self.0.split_off(..length))
            .ok_or_else(too_short)
    }

    /// A number in 8 bytes.
    pub fn fixed(&mut self) -> Result<u64> {
        Ok(u64::from_le_bytes(self.take(8)?.try_into().map_err(Error::damaged)?))
    }

    /// Bytes that follow their length.
    pub fn sized(&mut self) -> Result<&'a [u8]> {
        let length = self.varint()?;
        self.take(length)
    }

    pub fn json<T: DeserializeOwned>(&mut self, limits: &Limits) -> Result<T> {
        let length = limits.check_value_bytes(self.varint()?)?;
        let text = miniz_oxide::inflate::decompress_to_vec_with_limit(self.sized()?, length);
        serde_json::from_slice(&text.map_err(Error::damaged)?).map_err(Error::damaged)
    }
}
