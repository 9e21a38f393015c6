//! Passing the id through a shared folder, in a way that the files of a crashed job cannot mislead.
//!
//! Rank `n` writes a fresh random token to `PATH.n`. Rank 0 writes the id to `PATH`, followed by the tokens that it has
//! seen. A rank takes the id only from a file that lists its own token, and says so by removing its file.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use hip::{Error, ErrorKind, Result};

use crate::Id;
use crate::library::Deadline;

const MAGIC: &[u8] = b"hip-rccl";
const PAUSE: Duration = Duration::from_millis(20);

type Token = [u8; 8];

/// Rank 0's part: returns once every other rank has the id.
pub fn offer(path: &Path, id: Id, size: usize, deadline: Deadline) -> Result<Id> {
    let answer = Message::claim(path.into())?;
    let mut tokens = vec![Token::default(); size];
    let mut awaited: Vec<_> = (1..size).collect();
    loop {
        let answered = tokens.clone();
        let mut still_awaited = Vec::new();
        for rank in awaited {
            match read(&request_path(path, rank))? {
                Some(token) => tokens[rank] = token.try_into().unwrap_or_default(),
                None if answered[rank] != Token::default() => continue,
                None => {}
            }
            still_awaited.push(rank);
        }
        awaited = still_awaited;
        if awaited.is_empty() {
            return Ok(id);
        }
        if tokens != answered {
            answer.write(&[id.as_bytes(), tokens.as_flattened()].concat())?;
        }
        deadline.check(format_args!("ranks {awaited:?} to arrive at {}", path.display()))?;
        thread::sleep(PAUSE);
    }
}

/// The part of any other rank.
pub fn request(path: &Path, rank: usize, deadline: Deadline) -> Result<Id> {
    let token: Token = (RandomState::new().hash_one(rank) | 1).to_le_bytes();
    let request = Message::claim(request_path(path, rank))?;
    request.write(&token)?;
    loop {
        let answer = read(path)?.unwrap_or_default();
        if let Some((id, tokens)) = answer.split_at_checked(Id::LEN)
            && tokens.chunks(token.len()).nth(rank) == Some(&token)
        {
            return Id::from_bytes(id);
        }
        deadline.check(format_args!("rank 0 to answer at {}", path.display()))?;
        thread::sleep(PAUSE);
    }
}

fn request_path(path: &Path, rank: usize) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{rank}"));
    name.into()
}

/// A file that this rank writes, and removes in the end.
struct Message(PathBuf);

impl Message {
    fn claim(path: PathBuf) -> Result<Self> {
        read(&path).map(|_| Self(path))
    }

    fn write(&self, body: &[u8]) -> Result<()> {
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(std::path::absolute(&self.0)?.with_file_name(""))?;
            draft.write_all(&[MAGIC, body].concat())?;
            draft.persist(&self.0).map(drop).map_err(io::Error::from)
        };
        write().map_err(|error| failure(&self.0, error))
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// A message's body, or `None` if there is no file. A file with other contents is an error, and is left alone.
fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    const LONGEST: u64 = 16 << 20;

    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(LONGEST).read_to_end(&mut bytes)) {
        // NFS reports a file that another machine has just replaced as stale. The next look finds the new one.
        Err(error) if error.kind() == io::ErrorKind::StaleNetworkFileHandle => Ok(Some(Vec::new())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failure(path, error)),
        // Scripts often choose the path with `mktemp`, which leaves an empty file.
        Ok(0) => Ok(Some(bytes)),
        Ok(_) => match bytes.strip_prefix(MAGIC) {
            Some(body) => Ok(Some(body.into())),
            None => Err(failure(path, io::Error::other("it holds something else; choose another path"))),
        },
    }
}

fn failure(path: &Path, cause: io::Error) -> Error {
    Error::from_cause(ErrorKind::Io, cause).about(format_args!("cannot pass the job's id through {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(byte: u8) -> Id {
        Id::from_bytes(&[byte; Id::LEN]).unwrap()
    }

    fn within(milliseconds: u64) -> Deadline {
        Deadline::after(Duration::from_millis(milliseconds))
    }

    #[test]
    fn every_rank_gets_the_new_id_whatever_a_crashed_job_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("my job");
        for late in [0, 1] {
            fs::write(path, [MAGIC, id(1).as_bytes(), &[7; 24]].concat()).unwrap();
            fs::write(request_path(path, 1), [MAGIC, &[7; 8]].concat()).unwrap();
            thread::scope(|threads| {
                for rank in 0..3 {
                    threads.spawn(move || {
                        thread::sleep(PAUSE * if rank == late { 4 } else { 0 });
                        let got = match rank {
                            0 => offer(path, id(2), 3, within(60_000)),
                            _ => request(path, rank, within(60_000)),
                        };
                        assert_eq!(got.unwrap(), id(2));
                    });
                }
            });
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        }
    }

    #[test]
    fn those_who_never_arrive_are_named() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("id");
        let error = offer(&path, id(1), 3, within(50)).unwrap_err();
        assert!(error.to_string().contains("waited 50ms for ranks [1, 2] to arrive"), "{error}");
        assert_eq!(error.cause::<io::Error>().unwrap().kind(), io::ErrorKind::TimedOut);
        assert!(request(&path, 2, within(50)).unwrap_err().to_string().contains("for rank 0"));
    }

    #[test]
    fn a_file_of_the_users_is_refused_and_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.txt");
        fs::write(&path, "precious").unwrap();
        for outcome in [offer(&path, id(1), 2, within(60_000)), request(&path, 1, within(60_000))] {
            assert!(outcome.unwrap_err().to_string().contains("it holds something else"));
        }
        assert_eq!(fs::read_to_string(path).unwrap(), "precious");
    }
}
