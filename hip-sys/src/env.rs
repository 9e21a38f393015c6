//! Environment variables, read the way people type them. Every crate of the project reads its variables here.
//!
//! ```
//! use hip_sys::env::Value;
//!
//! let value = Value::new(" \"OFF\" ").unwrap();
//! assert_eq!((&*value.text(), value.switch()), ("OFF", Some(false)));
//! assert_eq!(Value::new("''"), None);
//! ```

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// The value of the variable `name`, or `None` if it is unset or blank.
pub fn var(name: &str) -> Option<Value> {
    Value::new(std::env::var_os(name)?)
}

/// A variable's value, without the spaces and quotes that Windows' `set`, `.env` files and Docker leave around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value(OsString);

impl Value {
    /// Tidies a raw value. A blank one counts as unset.
    pub fn new(raw: impl Into<OsString>) -> Option<Self> {
        let raw = raw.into();
        let value = raw.to_str().map(|text| unquoted(text).into()).unwrap_or(raw);
        (!value.is_empty()).then_some(Self(value))
    }

    /// The value, which need not be Unicode.
    pub fn as_os_str(&self) -> &OsStr {
        &self.0
    }

    /// The value as text, in the case in which it was typed.
    pub fn text(&self) -> Cow<'_, str> {
        self.0.to_string_lossy()
    }

    /// The value in lower case, to compare with keywords.
    pub fn word(&self) -> String {
        self.text().to_lowercase()
    }

    /// The items of a list, in lower case. Commas, semicolons or spaces separate them.
    pub fn words(&self) -> Vec<String> {
        let is_separator = |c: char| c.is_whitespace() || ",;\"'".contains(c);
        self.word().split(is_separator).filter(|word| !word.is_empty()).map(String::from).collect()
    }

    /// `true` for `1`, `on`, `true` or `yes`, and `false` for `0`, `off`, `false`, `no` or `none`.
    pub fn switch(&self) -> Option<bool> {
        match &*self.word() {
            "1" | "on" | "true" | "yes" => Some(true),
            "0" | "off" | "false" | "no" | "none" => Some(false),
            _ => None,
        }
    }

    /// The value as a path. A leading `~`, which only a shell would have expanded, is the home folder.
    pub fn path(&self) -> PathBuf {
        let path = PathBuf::from(&self.0);
        let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        in_home.unwrap_or(path)
    }

    /// The value as a list of paths like `PATH`, without its blank entries.
    pub fn paths(&self) -> Vec<PathBuf> {
        std::env::split_paths(&self.0).filter_map(Self::new).map(|entry| entry.path()).collect()
    }
}

fn unquoted(text: &str) -> &str {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    inside('"').or_else(|| inside('\'')).map_or(text, unquoted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(raw: &str) -> Value {
        Value::new(raw).unwrap()
    }

    #[test]
    fn spaces_and_quotes_around_a_value_do_not_count() {
        for typed in ["a b", " a b\r\n", "\"a b\" ", "' a b '", "\u{feff}\"'a b'\""] {
            assert_eq!(value(typed).text(), "a b", "{typed:?}");
        }
        assert_eq!(["", " ", "\"\"", "' '"].map(Value::new), [const { None }; 4]);
        assert_eq!(value("the users'").text(), "the users'");
    }

    #[test]
    fn keywords_and_lists_ignore_case() {
        assert_eq!(["ON", "'None'", "2"].map(|raw| value(raw).switch()), [Some(true), Some(false), None]);
        assert_eq!(value("\"A\", \"b\";;c d").words(), ["a", "b", "c", "d"]);
    }

    #[test]
    fn paths_start_at_home_and_lists_drop_blank_entries() {
        let home = std::env::home_dir().unwrap();
        assert_eq!(value("\"~/my cache\"").path(), home.join("my cache"));
        assert_eq!(value("~a/b").path(), PathBuf::from("~a/b"));
        let list = ["\"a b\"", "", "\"~/c\""].join(if cfg!(windows) { ";" } else { ":" });
        assert_eq!(value(&list).paths(), ["a b".into(), home.join("c")]);
    }
}
