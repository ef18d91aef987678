//! Splitting build options into words.
//!
//! OpenCL knows only double quotes, so a single quote is usually part of its word. But programs
//! also quote as for a shell, and that is understood wherever the quote can mean nothing else:
//!
//! | Written | Word | The single quotes are |
//! |---|---|---|
//! | `-DX='a'`, `-DX='\n'` | As written | A character constant |
//! | `-I/o'neill`, `-I/o'neill/d'arcy` | As written | Apostrophes |
//! | `-I'two words'`, `-DX='1 + 2'` | `-Itwo words`, `-DX=1 + 2` | A shell's |

/// The words of `options`, or `None` if a double quote is left open.
pub(super) fn split(options: &str) -> Option<Vec<String>> {
    let mut words: Vec<String> = Vec::new();
    let mut rest = options.trim_start();
    while !rest.is_empty() {
        if rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_comment, after)| after);
        } else if let Some(after) = rest.strip_prefix("\\\n") {
            rest = after;
        } else {
            let follows_define = words.last().is_some_and(|last| last == "-D");
            let is_definition = follows_define || rest.starts_with("-D");
            words.push(take_word(&mut rest, is_definition)?);
        }
        rest = rest.trim_start();
    }
    Some(words)
}

/// Removes the first word from `rest`.
fn take_word(rest: &mut &str, is_definition: bool) -> Option<String> {
    let value = ["-D", "-I", "-U"].iter().find_map(|flag| rest.strip_prefix(flag));
    // No macro's name starts with a quote, so whoever wrote one there wrote for a shell.
    let is_for_shell = value.unwrap_or(rest).starts_with(['\'', '"']);

    let mut word = String::new();
    while let Some(next) = rest.chars().next().filter(|next| !next.is_ascii_whitespace()) {
        let after = &rest[next.len_utf8()..];
        *rest = match next {
            '"' => take_double_quoted(after, &mut word)?,
            '\\' => take_escaped(after, &mut word),
            '\'' if is_definition
                && !is_for_shell
                && let Some(length) = character_constant(rest) =>
            {
                word.push_str(&rest[..length]);
                &rest[length..]
            }
            '\'' if let Some((quoted, beyond)) = after.split_once('\'')
                && (is_for_shell || is_quotation(&word, quoted)) =>
            {
                word.push_str(quoted);
                beyond
            }
            _ => {
                word.push(next);
                after
            }
        };
    }
    Some(word)
}

/// Adds what comes before the closing quote to `word`, and gives what comes after it.
fn take_double_quoted<'t>(text: &'t str, word: &mut String) -> Option<&'t str> {
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '"' => return Some(characters.as_str()),
            '\\' => match characters.next()? {
                '\n' => {}
                escaped @ ('"' | '\\' | '$' | '`') => word.push(escaped),
                other => word.extend(['\\', other]),
            },
            other => word.push(other),
        }
    }
}

/// Adds what a backslash before `text` stands for to `word`, and gives the rest of `text`.
fn take_escaped<'t>(text: &'t str, word: &mut String) -> &'t str {
    let mut characters = text.chars();
    match characters.next() {
        Some('\n') => {}
        // A letter needs no escape from a shell, so this is one of C's, as in `\"done\n\"`.
        Some(letter) if letter.is_alphanumeric() => word.extend(['\\', letter]),
        Some(escaped) => word.push(escaped),
        None => word.push('\\'),
    }
    characters.as_str()
}

/// The length of the constant of one character that `text` starts with, with its quotes.
fn character_constant(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('\'')?;
    let mut characters = inside.chars();
    let after = match characters.next()? {
        '\'' => return None,
        '\\' => match characters.next()? {
            'x' | '0'..='7' => {
                characters.as_str().trim_start_matches(|c: char| c.is_ascii_hexdigit())
            }
            _ => characters.as_str(),
        },
        _ => characters.as_str(),
    };
    Some(text.len() - after.strip_prefix('\'')?.len())
}

/// Whether the single quotes around `quoted` are a pair, when `before` is the word so far.
fn is_quotation(before: &str, quoted: &str) -> bool {
    if before.ends_with('=') {
        return true;
    }
    let reaches_next_option = quoted.split_whitespace().skip(1).any(|word| word.starts_with('-'))
        || quoted.starts_with(" -");
    let is_inside_name = before.ends_with(char::is_alphanumeric) && !quoted.contains(' ');
    !reaches_next_option && !is_inside_name
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn character_constants_and_apostrophes_are_kept() {
        for options in [
            r"-DX='a' -D Y='\n' -DZ='\'' -DW='\\' -DV='\x41' -DU='\0'",
            r#"-DQUOTE='"' -DLIST={'a','b'} -DIS(c)=((c)=='#')"#,
            "-I /o'neill -DX='a'",
            "-I/o'neill -I /d'arcy/o'brien -I /the/boys' -I /'tis -w",
        ] {
            assert_eq!(split(options).unwrap(), Vec::from_iter(options.split(' ')));
        }
        assert_eq!(split("-DSPACE=' ' -w").unwrap(), ["-DSPACE=' '", "-w"]);
    }

    #[test]
    fn quoting_for_a_shell_is_removed() {
        for (options, word) in [
            (r#"-DX="1 + 2""#, "-DX=1 + 2"),
            (r#""-DX='a'""#, "-DX='a'"),
            (r#"-DX=\"done\n\""#, r#"-DX="done\n""#),
            (r#"-DX='"text"'"#, r#"-DX="text""#),
            (r#"'-DX='"'"'a'"'"''"#, "-DX='a'"),
            ("-DX='1 - 2'", "-DX=1 - 2"),
            ("-DT='float'", "-DT=float"),
            ("-I'two words'", "-Itwo words"),
            ("-I/my/'two words'/lib", "-I/my/two words/lib"),
            (r"-Itwo\ words", "-Itwo words"),
            ("\\\n -w # and a comment", "-w"),
        ] {
            assert_eq!(split(options).unwrap(), [word]);
        }
    }
}
