//! The terms of one text. A term is a hash, whose top bits say what kind of thing was hashed.
//!
//! A saved model holds these hashes, so any change here needs a new format of model file.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::tokens::{Shape, Token};

const KIND_SHIFT: u32 = 29;

/// A piece has this many letters, and lies among so many at the start of its word.
const PIECE_LETTERS: usize = 4;
const MOST_LETTERS: usize = 32;

/// Loose pairs are up to this many tokens apart. Each word is cut to a stem of this many letters.
const REACH: usize = 3;
const STEM_LETTERS: usize = 5;

/// A negation lasts until the next mark, or for this many tokens.
const NEGATED_TOKENS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Piece,
    Mark,
    Pair,
    LoosePair,
    Negated,
}

impl Kind {
    pub fn includes(self, term: u32) -> bool {
        term >> KIND_SHIFT == self as u32
    }

    fn term(self, hash: u64) -> u32 {
        (self as u32) << KIND_SHIFT | (hash >> (u64::BITS - KIND_SHIFT)) as u32
    }
}

/// A term, and the places of the two tokens that it comes from. They may be the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Occurrence {
    pub term: u32,
    pub tokens: [usize; 2],
}

/// The commonest negations of some widely written languages. Others rely on pairs alone.
fn is_negation(word: &str) -> bool {
    word.ends_with("n't")
        || matches!(
            word,
            "not" | "no" | "never" | "cannot" | "dont" | "didnt" | "doesnt" | "isnt" | "wasnt"
        )
        || matches!(word, "nicht" | "kein" | "keine" | "niet" | "geen" | "nie")
        || matches!(word, "pas" | "jamais" | "non" | "não" | "nunca")
        || matches!(word, "не" | "нет" | "tidak" | "không" | "لا" | "不" | "没")
}

fn stem(word: &str) -> &str {
    let end = word.char_indices().nth(STEM_LETTERS);
    end.map_or(word, |(end, _)| &word[..end])
}

fn joined(first: u64, second: u64) -> u64 {
    xxh3_64_with_seed(&second.to_le_bytes(), first)
}

/// Calls `found` with every term of a normalised text. Each column has terms of its own.
pub(crate) fn find(text: &str, tokens: &[Token], column: usize, mut found: impl FnMut(Occurrence)) {
    let hash = |part: &str| xxh3_64_with_seed(part.as_bytes(), column as u64);
    let mut add = |kind: Kind, hash: u64, tokens: [usize; 2]| {
        let term = kind.term(hash);
        found(Occurrence { term, tokens });
    };
    let mut pieces = Pieces::default();
    let mut stems = Vec::with_capacity(tokens.len());
    let mut previous = hash("");
    let mut negation = None;
    for (place, token) in tokens.iter().enumerate() {
        let word = &text[token.span.clone()];
        let own = hash(word);
        let alone = [place, place];
        let with_previous = [place.saturating_sub(1), place];
        add(Kind::Pair, joined(previous, own), with_previous);
        previous = own;
        if place + 1 == tokens.len() {
            add(Kind::Pair, joined(own, hash("")), alone);
        }

        stems.push(hash(stem(word)));
        for earlier in place.saturating_sub(REACH)..place.saturating_sub(1) {
            let pair = joined(stems[earlier], stems[place]);
            add(Kind::LoosePair, pair, [earlier, place]);
        }

        if token.shape == Shape::Mark {
            add(Kind::Mark, own, alone);
            negation = None;
            continue;
        }
        add(Kind::Word, own, alone);
        if let Some(start) = negation.filter(|start| place - start <= NEGATED_TOKENS) {
            add(Kind::Negated, own, [start, place]);
        }
        if is_negation(word) {
            negation = Some(place);
        }

        if token.shape == Shape::Word {
            for piece in pieces.of(word) {
                add(Kind::Piece, hash(piece), alone);
            }
        } else if let Some(first) = place.checked_sub(2)
            && tokens[first].shape == Shape::Letter
        {
            let three_letters = &text[tokens[first].span.start..token.span.end];
            add(Kind::Piece, hash(three_letters), [first, place]);
        }
    }
}

/// Buffers for cutting words into pieces.
#[derive(Default)]
struct Pieces {
    padded: String,
    boundaries: Vec<usize>,
}

impl Pieces {
    /// A space at each end tells a prefix or a suffix from the same letters within a word.
    fn of(&mut self, word: &str) -> impl Iterator<Item = &str> {
        self.padded.clear();
        self.padded.extend([" ", word, " "]);
        let starts = self.padded.char_indices().map(|(start, _)| start);
        let boundaries = starts.chain([self.padded.len()]);
        self.boundaries.clear();
        self.boundaries.extend(boundaries.take(MOST_LETTERS));
        let windows = self.boundaries.windows(PIECE_LETTERS + 1);
        windows.map(|window| &self.padded[window[0]..window[PIECE_LETTERS]])
    }
}
