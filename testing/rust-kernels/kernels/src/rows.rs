//! A row for each thread, or for each block.

use hip_device::prelude::*;

/// LLVM 22's strength reduction miscompiles the sort's merge.
#[kernel]
pub fn sort_rows(rows: RowPerThread<u32>) {
    for (_, row) in rows {
        row.sort_unstable();
    }
}

#[kernel]
pub fn running_sums(rows: RowPerThread<i64>) {
    for (number, row) in rows {
        let mut sum = number as i64;
        for value in row {
            sum += *value;
            *value = sum;
        }
    }
}

#[kernel]
pub fn search(sorted: &[u32], keys: PerThread<u32>) {
    for (_, key) in keys {
        *key = sorted.binary_search(key).unwrap_or_else(|place| !place) as u32;
    }
}

#[kernel]
pub fn softmax(rows: RowPerBlock<f32>) {
    for (_, mut row) in rows {
        let max = block::max(row.reborrow().map(|(_, value)| *value).fold(f32::NEG_INFINITY, f32::max));
        row.reborrow().for_each(|(_, value)| *value = (*value - max).exp());
        let sum = block::sum(row.reborrow().map(|(_, value)| *value).sum::<f32>());
        row.for_each(|(_, value)| *value /= sum);
    }
}

/// Takes the least value of each row from all its values.
#[kernel]
pub fn lower_rows(rows: RowPerBlock<i32>) {
    for (_, mut row) in rows {
        let least = block::min(row.reborrow().map(|(_, value)| *value).min().unwrap_or(i32::MAX));
        row.for_each(|(_, value)| *value -= least);
    }
}
