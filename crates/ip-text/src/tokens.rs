//! The words and marks of a text, in any script.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Word,
    /// One letter of a script that puts no spaces between its words.
    Letter,
    /// Punctuation, a symbol or an emoji.
    Mark,
}

#[derive(Debug, Clone)]
pub(crate) struct Token {
    /// Its bytes in the normalised text.
    pub span: Range<usize>,
    pub shape: Shape,
}

/// One spelling for all that differ only in case, in width or in how accents are encoded.
pub(crate) fn normalise(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut normal = String::with_capacity(text.len());
    for letter in text.nfkc() {
        match letter {
            // Soft hyphens, joiners, marks of direction and selectors of a variant are invisible.
            '\u{AD}' | '\u{200C}'..='\u{200F}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' => {}
            '\u{200B}' => normal.push(' '),
            '’' => normal.push('\''),
            'ß' | 'ẞ' => normal.push_str("ss"),
            'ς' => normal.push('σ'),
            'İ' => normal.push('i'),
            _ => normal.extend(letter.to_lowercase()),
        }
    }
    normal
}

fn is_written_without_spaces(letter: char) -> bool {
    matches!(letter,
        // Thai, Lao, Tibetan and Burmese, and then Khmer.
        '\u{0E00}'..='\u{109F}' | '\u{1780}'..='\u{17FF}'
        // Kana, and then Chinese characters.
        | '\u{3005}'..='\u{30FF}'
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

fn shape_of(letter: char) -> Shape {
    if !letter.is_alphanumeric() {
        Shape::Mark
    } else if is_written_without_spaces(letter) {
        Shape::Letter
    } else {
        Shape::Word
    }
}

/// The tokens of a normalised text.
pub(crate) fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::<Token>::new();
    for (start, letter) in text.char_indices() {
        if letter.is_whitespace() || letter.is_control() {
            continue;
        }
        let end = start + letter.len_utf8();
        let shape = shape_of(letter);
        let is_accent = !letter.is_ascii() && is_combining_mark(letter);
        let is_inner_apostrophe =
            letter == '\'' && text[end..].starts_with(|next| shape_of(next) == Shape::Word);
        let continues_a_word = shape == Shape::Word || is_inner_apostrophe;
        match tokens.last_mut().filter(|last| last.span.end == start) {
            Some(last) if is_accent || (last.shape == Shape::Word && continues_a_word) => {
                last.span.end = end;
            }
            _ => tokens.push(Token {
                span: start..end,
                shape,
            }),
        }
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> String {
        let text = normalise(text);
        let parts = tokens(&text).into_iter().map(|token| &text[token.span]);
        Vec::from_iter(parts).join("|")
    }

    #[test]
    fn every_script_is_cut_and_has_one_spelling() {
        assert_eq!(cut("It ISN’T 'bad', 5*"), "it|isn't|'|bad|'|,|5|*");
        assert_eq!(
            cut("Cafe\u{301} ＳＴＲＡẞＥ ΟΔΟΣ"),
            cut("café strasse οδος")
        );
        assert_eq!(cut("很好吃ok。"), "很|好|吃|ok|。");
        assert_eq!(cut("नमस्ते दुनिया"), "नमस्ते|दुनिया");
        assert_eq!(cut("ดีมาก👍\u{FE0F}"), "ดี|ม|า|ก|👍");
        assert_eq!(cut(" \t\0"), "");
    }
}
