/// For each byte, the places of its set bits.
const SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut count, mut bit) = (0, 0);
        while bit < 8 {
            if byte >> bit & 1 == 1 {
                table[byte][count] = bit;
                count += 1;
            }
            bit += 1;
        }
        byte += 1;
    }
    table
};

/// Lists of the positions of set bits, one after another. They are built eight bits at a time
/// without branches, which on sparse data would be coin tosses.
#[derive(Debug, Clone)]
pub struct PositionLists {
    positions: Vec<u32>,
    length: usize,
    /// Where each finished list ends.
    ends: Vec<usize>,
}

impl PositionLists {
    /// Room for this many set bits in all.
    pub fn with_capacity(bits: usize) -> Self {
        Self { positions: vec![0; bits + 8], length: 0, ends: Vec::new() }
    }

    /// Adds `first` plus the place of each set bit to the current list.
    #[inline(always)]
    pub fn push(&mut self, first: usize, bits: u32) {
        let mut length = self.length;
        for (byte, offset) in bits.to_le_bytes().into_iter().zip([0, 8, 16, 24]) {
            let mut places = SET_BITS[usize::from(byte)];
            for place in &mut places {
                *place += first as u32 + offset;
            }
            self.positions[length..length + 8].copy_from_slice(&places);
            length += byte.count_ones() as usize;
        }
        self.length = length;
    }

    /// Ends the current list and starts the next.
    #[inline(always)]
    pub fn end_list(&mut self) {
        self.ends.push(self.length);
    }

    /// Forgets every list.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.length = 0;
        self.ends.clear();
    }

    /// One finished list.
    #[inline(always)]
    pub fn list(&self, index: usize) -> &[u32] {
        &self.positions[if index == 0 { 0 } else { self.ends[index - 1] }..self.ends[index]]
    }
}
