//! Reads and writes at an offset, on platforms whose files have only a cursor.

use std::fs::File;
use std::io::{Read, Result, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
pub struct LockedFile(Mutex<File>);

impl From<File> for LockedFile {
    fn from(file: File) -> Self {
        Self(file.into())
    }
}

impl LockedFile {
    pub fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> Result<()> {
        self.lock_at(offset)?.read_exact(bytes)
    }

    pub fn write_all_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        self.lock_at(offset)?.write_all(bytes)
    }

    fn lock_at(&self, offset: u64) -> Result<MutexGuard<'_, File>> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset)).map(|_| file)
    }
}

#[test]
fn a_read_returns_the_bytes_at_its_offset() {
    let (file, mut bytes) = (LockedFile::from(tempfile::tempfile().unwrap()), [9; 3]);
    file.write_all_at(&[1, 2], 5).unwrap();
    file.read_exact_at(&mut bytes, 4).unwrap();
    assert_eq!(bytes, [0, 1, 2]);
}
