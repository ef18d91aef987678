//! The verdicts as JUnit XML, which CI services show.

use std::path::Path;

use super::verdict::Verdict;

pub fn report(verdicts: &[Verdict]) -> String {
    let count = |which: fn(&Verdict) -> bool| verdicts.iter().filter(|it| which(it)).count();
    let seconds: f64 = verdicts.iter().map(|verdict| verdict.time.as_secs_f64()).sum();
    let (tests, failures) = (verdicts.len(), count(Verdict::has_failed));
    let totals = format!(r#"tests="{tests}" failures="{failures}" errors="0" time="{seconds:.3}""#);
    let (skipped, cases) =
        (count(Verdict::is_skipped), verdicts.iter().map(case).collect::<String>());
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites {totals}>
  <testsuite name="trefoil" {totals} skipped="{skipped}">
{cases}  </testsuite>
</testsuites>
"#
    )
}

fn case(verdict: &Verdict) -> String {
    let folder = verdict.file.parent().filter(|&folder| folder != "").unwrap_or(Path::new("."));
    let [name, class] = [&*verdict.file, folder].map(|path| escaped(&path.to_string_lossy()));
    let details = verdict.details();
    let outcome = if verdict.has_failed() {
        let summary = escaped(details.lines().next().unwrap_or_default());
        format!(r#"<failure message="{summary}">{}</failure>"#, escaped(&details))
    } else if verdict.is_skipped() {
        "<skipped/>".to_owned()
    } else {
        String::new()
    };
    let seconds = verdict.time.as_secs_f64();
    let attributes =
        format!(r#"classname="{class}" name="{name}" file="{name}" time="{seconds:.3}""#);
    format!("    <testcase {attributes}>{outcome}</testcase>\n")
}

/// Fit for an element or an attribute.
fn escaped(text: &str) -> String {
    let mut xml = String::new();
    for character in text.chars() {
        match character {
            '&' => xml += "&amp;",
            '<' => xml += "&lt;",
            '>' => xml += "&gt;",
            '"' => xml += "&quot;",
            '\n' | '\t' => xml.push(character),
            // XML cannot hold these, not even as references.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => xml.extend(character.escape_unicode()),
            _ => xml.push(character),
        }
    }
    xml
}
