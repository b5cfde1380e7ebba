//! Sequences of items in a scratch file, and their merge: the two halves of an external sort.

use std::hint::select_unpredictable;

use arboret_disk::ScratchFile;
use bytemuck::Pod;

use crate::Result;

/// The location of `len` consecutive items.
#[derive(Clone, Copy)]
pub struct Run {
    pub offset: u64,
    pub len: usize,
}

impl Run {
    pub fn append<T: Pod>(file: &ScratchFile, items: &[T]) -> Result<Self> {
        Ok(Self { offset: file.append(items)?, len: items.len() })
    }

    /// Space for `len` items, which a [`RunWriter`] fills.
    pub fn reserve<T>(file: &ScratchFile, len: usize) -> Self {
        Self { offset: file.reserve(len * size_of::<T>()), len }
    }

    pub fn read<T: Pod>(self, file: &ScratchFile, items: &mut Vec<T>) -> Result<()> {
        items.resize(self.len, T::zeroed());
        Ok(file.read_at(self.offset, items)?)
    }

    /// Removes and returns the first `max_len` items.
    fn take_front<T>(&mut self, max_len: usize) -> Self {
        let front = Self { len: max_len.min(self.len), ..*self };
        self.offset += (front.len * size_of::<T>()) as u64;
        self.len -= front.len;
        front
    }
}

pub struct RunReader<'a, T> {
    file: &'a ScratchFile,
    unread: Run,
    buffer: Vec<T>,
    buffer_len: usize,
    /// The next item of `buffer`.
    index: usize,
}

impl<'a, T: Pod> RunReader<'a, T> {
    pub fn new(file: &'a ScratchFile, run: Run, buffer_len: usize) -> Self {
        Self { file, unread: run, buffer: Vec::new(), buffer_len, index: 0 }
    }

    #[inline(always)]
    pub fn read_item(&mut self) -> Result<Option<T>> {
        if self.index == self.buffer.len() {
            self.unread.take_front::<T>(self.buffer_len).read(self.file, &mut self.buffer)?;
            self.index = 0;
        }
        let item = self.buffer.get(self.index).copied();
        self.index += usize::from(item.is_some());
        Ok(item)
    }
}

pub struct RunWriter<'a, T> {
    file: &'a ScratchFile,
    unwritten: Run,
    buffer: Vec<T>,
    buffer_len: usize,
}

impl<'a, T: Pod> RunWriter<'a, T> {
    /// A writer that is flushed once it has received all the items of `run`.
    pub fn new(file: &'a ScratchFile, run: Run, buffer_len: usize) -> Self {
        let buffer_len = buffer_len.min(run.len);
        Self { file, unwritten: run, buffer: Vec::with_capacity(buffer_len), buffer_len }
    }

    #[inline(always)]
    pub fn write_item(&mut self, item: T) -> Result<()> {
        self.buffer.push(item);
        if self.buffer.len() == self.buffer_len {
            self.file
                .write_at(self.unwritten.take_front::<T>(self.buffer_len).offset, &self.buffer)?;
            self.buffer_len = self.buffer_len.min(self.unwritten.len);
            self.buffer.clear();
        }
        Ok(())
    }
}

/// Visits the items of one or more `runs`, each of which is sorted by `get_key`, in order of key, with the index
/// of their run. It buffers about `buffer_len` items in all.
#[inline(always)]
pub fn merge_runs<T: Pod>(
    file: &ScratchFile,
    runs: &[Run],
    buffer_len: usize,
    get_key: impl Fn(T) -> u64,
    mut visit: impl FnMut(usize, T) -> Result<()>,
) -> Result<()> {
    let create_reader = |&run| RunReader::new(file, run, buffer_len.div_ceil(runs.len()));
    let mut readers = Vec::from_iter(runs.iter().map(create_reader));
    let mut next_items = vec![T::zeroed(); runs.len()];
    let mut advance_run = |index: usize, next_item: &mut T| -> Result<Contender> {
        let item = readers[index].read_item()?;
        *next_item = item.unwrap_or(*next_item);
        Ok(Contender { key: item.map_or(EXHAUSTED_KEY, &get_key), index })
    };
    let first = next_items.iter_mut().enumerate().map(|(index, item)| advance_run(index, item));
    let (mut tree, mut lowest) = LoserTree::new(first.collect::<Result<_>>()?);
    while lowest.key != EXHAUSTED_KEY {
        visit(lowest.index, next_items[lowest.index])?;
        lowest = tree.replace_winner(advance_run(lowest.index, &mut next_items[lowest.index])?);
    }
    Ok(())
}

/// No item may have this key.
const EXHAUSTED_KEY: u64 = u64::MAX;

/// The key of a run's next item, and the run's index.
#[derive(Clone, Copy)]
struct Contender {
    key: u64,
    index: usize,
}

/// A tournament among `n` runs, in which run `i` is the leaf `n + i`, and node `j` holds the loser of
/// the winners of nodes `2j` and `2j + 1`. Unlike a heap, an update follows a path that is known in
/// advance, so it has no branch on the keys.
struct LoserTree(Vec<Contender>);

impl LoserTree {
    /// The tree of at least one contender, and the winner.
    fn new(contenders: Vec<Contender>) -> (Self, Contender) {
        let (mut winners, mut losers) = (contenders.repeat(2), contenders);
        for node in (1..losers.len()).rev() {
            (winners[node], losers[node]) = order_pair(winners[2 * node], winners[2 * node + 1]);
        }
        (Self(losers), winners[1])
    }

    /// Replaces the winner by the `next` item of its run, and returns the new winner.
    #[inline(always)]
    fn replace_winner(&mut self, mut next: Contender) -> Contender {
        let mut node = (self.0.len() + next.index) / 2;
        while node > 0 {
            (next, self.0[node]) = order_pair(next, self.0[node]);
            node /= 2;
        }
        next
    }
}

#[inline(always)]
fn order_pair(a: Contender, b: Contender) -> (Contender, Contender) {
    let is_ordered = a.key <= b.key;
    let low_index = select_unpredictable(is_ordered, a.index, b.index);
    let low = Contender { key: select_unpredictable(is_ordered, a.key, b.key), index: low_index };
    (low, Contender { key: a.key ^ b.key ^ low.key, index: a.index ^ b.index ^ low_index })
}
