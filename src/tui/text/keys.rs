//! Finds the keys that a lesson's Markdown names, each of which is written in bold: "Press **d**".

const NAMED_KEYS: [&str; 8] = [
    "space", "Enter", "Esc", "Tab", "PgUp", "PgDn", "Home", "End",
];

pub fn keys_in(markdown: &str) -> Vec<&str> {
    let in_bold = markdown.split("**").skip(1).step_by(2);
    let is_key = |words: &&str| words.chars().count() == 1 || NAMED_KEYS.contains(words);
    in_bold.filter(is_key).collect()
}

/// For a reader who has no keys but those in `available`.
pub fn without_sentences_on_keys(markdown: &str, available: &[&str]) -> String {
    let mut kept = String::new();
    let mut rest = markdown;
    while !rest.is_empty() {
        let (sentence, after) = rest.split_at(sentence_length(rest));
        let (gap, after) = after.split_at(after.len() - after.trim_start().len());
        rest = after;
        if keys_in(sentence).iter().all(|key| available.contains(key)) {
            kept += sentence;
            kept += gap;
            continue;
        }
        // What follows takes the sentence's place, unless that is a new paragraph or item.
        if gap.matches('\n').count() > 1 || rest.starts_with("- ") {
            kept.truncate(kept.trim_end().len());
            kept += gap;
        } else if sentence.starts_with("- ") && !rest.is_empty() {
            kept += "- ";
        }
    }
    kept.trim_end().into()
}

/// In bytes. A full stop inside `code` ends nothing.
fn sentence_length(text: &str) -> usize {
    let mut is_in_code = false;
    for (offset, sign) in text.char_indices() {
        let after = &text[offset + sign.len_utf8()..];
        is_in_code ^= sign == '`';
        let ends_sentence =
            matches!(sign, '.' | '?' | '!') && after.starts_with(char::is_whitespace);
        let ends_block = after.starts_with("\n\n") || after.starts_with("\n- ");
        if !is_in_code && (ends_sentence || ends_block) {
            return offset + sign.len_utf8();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_sentences_on_missing_keys_go() {
        let text = "A **warp** runs `a. b`. Press **,** and **.** to\nsee. It ends. Press **>**.\n\nPress **d**.\n\nSo.";
        assert_eq!(
            without_sentences_on_keys(text, &[">"]),
            "A **warp** runs `a. b`. It ends. Press **>**.\n\nSo."
        );
    }

    #[test]
    fn a_list_keeps_its_items() {
        let text = "- One. Press **c**.\n- Press **d**. Two.\n- Three.";
        assert_eq!(
            without_sentences_on_keys(text, &[]),
            "- One.\n- Two.\n- Three."
        );
    }
}
