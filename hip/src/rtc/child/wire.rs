//! A request and its reply, as bytes.

use std::ffi::OsStr;

use hip_sys::compile::{Failure, Output, Request};

use crate::rtc::installation::Installation;

pub fn encode_request(installation: &Installation, request: &Request) -> Vec<u8> {
    let Request { name, source, headers, options, name_expressions, names_to_lower } = request;
    encode(&[
        installation.files().iter().map(|path| path.as_os_str().as_encoded_bytes()).collect(),
        as_bytes([name, source]),
        as_bytes(headers.keys()),
        as_bytes(headers.values()),
        as_bytes(options),
        as_bytes(name_expressions),
        as_bytes(names_to_lower),
    ])
}

pub fn decode_request(bytes: &[u8]) -> Option<(Installation, Request)> {
    let [files, program, paths, headers, options, name_expressions, names_to_lower] = decode(bytes)?.try_into().ok()?;
    let [name, source] = as_texts(program).try_into().ok()?;
    let request = Request {
        name,
        source,
        headers: as_texts(paths).into_iter().zip(as_texts(headers)).collect(),
        options: as_texts(options),
        name_expressions: as_texts(name_expressions),
        names_to_lower: as_texts(names_to_lower),
    };
    // SAFETY: this same code encoded them, in the parent.
    let files = files.iter().map(|path| unsafe { OsStr::from_encoded_bytes_unchecked(path) }.into());
    Some((Installation::of_files(files.collect())?, request))
}

pub fn encode_reply(reply: &Result<Output, Failure>) -> Vec<u8> {
    match reply {
        Ok(Output { code, log, lowered_names }) => encode(&[vec![code, log.as_bytes()], as_bytes(lowered_names)]),
        Err(Failure { why, log }) => encode(&[vec![why.as_bytes(), log.as_bytes()]]),
    }
}

pub fn decode_reply(bytes: &[u8]) -> Option<Result<Output, Failure>> {
    let mut lists = decode(bytes)?.into_iter();
    let [first, log] = lists.next()?.try_into().ok()?;
    let log = String::from_utf8_lossy(log).into();
    Some(match lists.next() {
        Some(names) => Ok(Output { code: first.into(), log, lowered_names: as_texts(names) }),
        None => Err(Failure { why: String::from_utf8_lossy(first).into(), log }),
    })
}

fn as_bytes<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<&'a [u8]> {
    texts.into_iter().map(String::as_bytes).collect()
}

fn as_texts(list: Vec<&[u8]>) -> Vec<String> {
    list.into_iter().map(|bytes| String::from_utf8_lossy(bytes).into()).collect()
}

/// Lists of byte strings, with a length before the whole, each list and each string.
fn encode(lists: &[Vec<&[u8]>]) -> Vec<u8> {
    let mut bytes = lists.len().to_ne_bytes().to_vec();
    for list in lists {
        bytes.extend(list.len().to_ne_bytes());
        for item in list {
            bytes.extend(item.len().to_ne_bytes());
            bytes.extend_from_slice(item);
        }
    }
    bytes
}

fn decode(mut bytes: &[u8]) -> Option<Vec<Vec<&[u8]>>> {
    fn length(bytes: &mut &[u8]) -> Option<usize> {
        Some(usize::from_ne_bytes(bytes.split_off(..size_of::<usize>())?.try_into().ok()?))
    }
    fn item<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = length(bytes)?;
        bytes.split_off(..length)
    }
    (0..length(&mut bytes)?).map(|_| (0..length(&mut bytes)?).map(|_| item(&mut bytes)).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_is_cut_short_is_no_reply() {
        let reply = encode(&[vec![b"code", b""], vec![b"_Z1k"]]);
        let output = Output { code: b"code".into(), log: String::new(), lowered_names: vec!["_Z1k".into()] };
        assert_eq!(decode_reply(&reply), Some(Ok(output)));
        assert!((0..reply.len()).all(|length| decode_reply(&reply[..length]).is_none()));
    }
}
