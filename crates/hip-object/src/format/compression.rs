use std::io::Read;

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};
use ruzstd::decoding::StreamingDecoder;

use crate::{Error, Format, limits};

#[derive(Clone, Copy)]
pub(super) enum Method {
    Zlib,
    Zstd,
}

/// A compressed stream, perhaps with other bytes after it, and the size that its container promises.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'a> {
    format: Format,
    method: Method,
    stream: &'a [u8],
    pub size: u64,
}

impl<'a> Packed<'a> {
    pub(super) fn new(format: Format, method: Method, stream: &'a [u8], size: u64) -> Result<Self, Error> {
        limits::check("the unpacked size in bytes", size, limits::UNPACKED_SIZE)?;
        Ok(Self { format, method, stream, size })
    }

    /// Returns the contents and the stream's length. Memory follows what really comes out, not what is promised.
    pub fn unpack(self) -> Result<(Vec<u8>, usize), Error> {
        let mut rest = self.stream;
        let mut plain = Vec::with_capacity(self.size.min(1 << 20) as usize);
        let result = match self.method {
            Method::Zlib => unpack_zlib(&mut rest, self.size, &mut plain),
            Method::Zstd => unpack_zstd(&mut rest, self.size, &mut plain),
        };
        result
            .map_err(|cause| self.format.damaged(format!("its compressed data is truncated or corrupt ({cause})")))?;
        self.format.require(plain.len() as u64 == self.size, "it does not unpack to the size that it states")?;
        Ok((plain, self.stream.len() - rest.len()))
    }

    /// The start of the contents, at a cost that does not depend on their size.
    pub fn start(mut self) -> Result<Vec<u8>, Error> {
        let mut plain = Vec::new();
        let result = match self.method {
            Method::Zlib => unpack_zlib(&mut self.stream, START_SIZE, &mut plain),
            Method::Zstd => first_blocks(self.stream)
                .ok_or_else(|| "it ends inside a block".into())
                .and_then(|frame| unpack_zstd(&mut &frame[..], START_SIZE, &mut plain)),
        };
        result.map(|()| plain).map_err(|cause| self.format.damaged(format!("its compressed data is corrupt ({cause})")))
    }
}

const START_BLOCKS: usize = 4;
const START_SIZE: u64 = (START_BLOCKS as u64) << 17;

/// A Zstandard frame cut down to its first blocks, since the decoder would fill its whole window before it yields.
fn first_blocks(frame: &[u8]) -> Option<Vec<u8>> {
    const NO_SIZE_OR_CHECKSUM: u8 = 0;
    const WINDOW_OF_1_MIB: u8 = 10 << 3;
    const RUN_LENGTH_BLOCK: usize = 1;

    let descriptor = usize::from(*frame.get(4)?);
    let single_segment = descriptor >> 5 & 1;
    let header_length = 6 - single_segment + [0, 1, 2, 4][descriptor & 3] + [single_segment, 2, 4, 8][descriptor >> 6];
    let mut rest = frame.get(header_length..)?;
    let mut cut = [&frame[..4], &[NO_SIZE_OR_CHECKSUM, WINDOW_OF_1_MIB]].concat();
    for number in 1..=START_BLOCKS {
        let header = rest.first_chunk::<3>()?.iter().rev().fold(0, |all, &byte| all << 8 | usize::from(byte));
        let block = rest.split_off(..3 + if header >> 1 & 3 == RUN_LENGTH_BLOCK { 1 } else { header >> 3 })?;
        let is_last = header & 1 == 1 || number == START_BLOCKS;
        cut.push(block[0] | u8::from(is_last));
        cut.extend(&block[1..]);
        if is_last {
            break;
        }
    }
    Some(cut)
}

fn unpack_zstd(stream: &mut &[u8], size: u64, plain: &mut Vec<u8>) -> Result<(), String> {
    // The decoder fills a window before it yields anything, so a window far above the size would be a way round the
    // limit. Clang's window is the whole bundle; streaming compressors pick up to 8 MiB before they know the size.
    let window = size.next_power_of_two().max(8 << 20);
    let mut decoder = StreamingDecoder::new_with_max_window_size(stream, window).map_err(|error| error.to_string())?;
    decoder.by_ref().take(size + 1).read_to_end(plain).map_err(|error| error.to_string())?;
    match decoder.decoder.get_checksum_from_data() {
        Some(stated) if Some(stated) != decoder.decoder.get_calculated_checksum() => Err("wrong checksum".into()),
        _ => Ok(()),
    }
}

fn unpack_zlib(stream: &mut &[u8], size: u64, plain: &mut Vec<u8>) -> Result<(), String> {
    let mut state = InflateState::new_boxed(DataFormat::Zlib);
    let mut chunk = vec![0; 32 << 10];
    while plain.len() as u64 <= size {
        let step = inflate(&mut state, stream, &mut chunk, MZFlush::None);
        *stream = &stream[step.bytes_consumed..];
        plain.extend_from_slice(&chunk[..step.bytes_written]);
        if step.status.map_err(|error| format!("zlib: {error:?} error"))? == MZStatus::StreamEnd {
            break;
        }
    }
    Ok(())
}
