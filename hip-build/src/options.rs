use std::path::PathBuf;

use hip_headers::flags;

use crate::error::{Error, Result};

/// Sources and compiler settings for some of the targets: see [`Build::when`](crate::Build::when).
///
/// Each method does what the one of the same name on [`Build`](crate::Build) does, and adds to it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) includes: Vec<PathBuf>,
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) flags: Vec<String>,
    pub(crate) code_object_version: Option<u8>,
}

impl Options {
    /// Adds a source file.
    pub fn file(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.files.push(path.into());
        self
    }

    /// Adds several source files, as [`file`](Self::file) does.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> &mut Self {
        paths.into_iter().fold(self, Self::file)
    }

    /// Adds a folder in which to look for headers.
    pub fn include(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.includes.push(folder.into());
        self
    }

    /// Adds several folders in which to look for headers.
    pub fn includes(&mut self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> &mut Self {
        folders.into_iter().fold(self, Self::include)
    }

    /// Defines a macro, in place of an earlier one of that name.
    pub fn define(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.defines.retain(|(earlier, _)| earlier != name);
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Passes one argument to the compiler.
    pub fn flag(&mut self, flag: impl Into<String>) -> &mut Self {
        self.flags.push(flag.into());
        self
    }

    /// Passes several arguments, as [`flag`](Self::flag) does.
    pub fn flags(&mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        flags.into_iter().fold(self, Self::flag)
    }

    /// Sets the code object version of AMD targets that are not generic.
    pub fn code_object_version(&mut self, version: u8) -> &mut Self {
        self.code_object_version = Some(version);
        self
    }

    pub(crate) fn extend(&mut self, more: &Self) {
        self.files.extend_from_slice(&more.files);
        self.includes.extend_from_slice(&more.includes);
        for (name, value) in &more.defines {
            self.define(name, value);
        }
        self.flags.extend_from_slice(&more.flags);
        self.code_object_version = more.code_object_version.or(self.code_object_version);
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let refuse = |problem: String| Err(Error::Setting(problem));
        for (name, value) in &self.defines {
            let word = name.strip_suffix(')').and_then(|call| call.split('(').next()).unwrap_or(name);
            let is_word =
                word.chars().all(|c| c.is_alphanumeric() || c == '_') && word.starts_with(|c: char| !c.is_numeric());
            if !is_word || name.contains(['=', '\n', '\r', '\0']) {
                return refuse(format!("{name:?} cannot be the name of a macro; give its value apart"));
            }
            if value.contains(['\n', '\r', '\0']) || value.ends_with('\\') {
                return refuse(format!("the value of the macro {name} must fit on one line"));
            }
        }
        if let Some(flag) = self.flags.iter().find(|flag| flags::names_a_target(flag)) {
            return refuse(format!("the flag {flag} chooses a target; name targets with `Build::targets`"));
        }
        match self.code_object_version {
            Some(version) if !(4..=6).contains(&version) => {
                refuse(format!("code object version {version} cannot be built; choose 4, 5 or 6"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn define_flags(&self) -> impl Iterator<Item = String> {
        self.defines.iter().map(|(name, value)| format!("-D{name}={value}"))
    }
}
