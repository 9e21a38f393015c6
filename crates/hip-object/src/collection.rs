use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use crate::format::Contents;
use crate::format::bundle::{self, Bundle};
use crate::format::compression::Packed;
use crate::format::{amdgpu, archive, host};
use crate::{Choice, CodeObject, Error, Fit, Format, Loader, NoFit, Offer, Target, Unloadable, limits, select};

/// The objects in a file of any supported [`Format`], which is told from its bytes.
///
/// [`parse`](Self::parse) reads only as far as it must to list the objects. Each is validated when it is unpacked.
///
/// ```
/// use hip_object::{Collection, Loader};
///
/// let ptx = ".version 7.0\n.target sm_75\n.visible .entry nothing() { ret; }";
/// let collection = Collection::parse(ptx.as_bytes())?;
/// let choices = collection.select("sm_90".parse()?, Loader::unknown())?;
/// let object = collection.prepare(&choices[0])?;
/// assert_eq!(object.kernels()[0].name, "nothing");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Collection<'a> {
    format: Format,
    source_hash: Option<[u8; 32]>,
    offers: Vec<Offer>,
    /// One for each offer.
    places: Vec<Place<'a>>,
    /// Compressed bundles, each with its contents once they have been needed.
    packed: Vec<(Packed<'a>, OnceLock<Vec<u8>>)>,
    skipped: Vec<Skipped>,
}

#[derive(Clone)]
enum Place<'a> {
    Plain(&'a [u8]),
    Packed(Packed<'a>),
    InPackedBundle(usize, Range<usize>),
}

/// An entry of a bundle that cannot be loaded, beside others that can.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The entry's ID in the bundle.
    pub id: String,
    /// What is wrong with it.
    pub error: Error,
}

impl<'a> Collection<'a> {
    /// Lists the objects in `bytes`. It is an error if none of them could be loaded.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        limits::check("the file's size in bytes", bytes.len() as u64, limits::FILE_SIZE)?;
        let format = Format::detect(bytes)?;
        let mut this =
            Self { format, source_hash: None, offers: vec![], places: vec![], packed: vec![], skipped: vec![] };
        match format {
            Format::Amdgpu | Format::Cubin | Format::Ptx => this.push(peek(bytes)?, Place::Plain(bytes)),
            Format::Bundle | Format::CompressedBundle => this.add_bundles(bytes)?,
            Format::HostBinary => this.add_bundles(host::fat_binary(bytes)?)?,
            Format::Archive => {
                let archive = archive::read(bytes)?;
                this.source_hash = Some(archive.source_hash);
                archive.entries.into_iter().for_each(|(offer, packed)| this.push(offer, Place::Packed(packed)));
            }
        }
        if this.offers.is_empty() {
            return Err(this.skipped.pop().map_or(Unloadable::NoEntries(format).into(), |skipped| skipped.error));
        }
        Ok(this)
    }

    /// The format of the file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The hash that was given to [`write_archive`](crate::write_archive), if this is an archive.
    pub fn source_hash(&self) -> Option<[u8; 32]> {
        self.source_hash
    }

    /// The objects, in the file's order. A host binary has one for each target and each of its source files.
    pub fn offers(&self) -> &[Offer] {
        &self.offers
    }

    /// The entries that are not on offer, such as SPIR-V.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// [`select`] among the [`offers`](Self::offers).
    pub fn select(&self, device: Target, loader: Loader) -> Result<Vec<Choice>, NoFit> {
        select(device, loader, &self.offers)
    }

    /// Unpacks and validates the object at `index` of the [`offers`](Self::offers), as it was compiled.
    pub fn unpack(&self, index: usize) -> Result<CodeObject, Error> {
        let object = match self.places.get(index).ok_or(Error::NoSuchObject)? {
            Place::Plain(bytes) => CodeObject::parse(*bytes),
            Place::Packed(packed) => CodeObject::parse(packed.unpack()?.0),
            Place::InPackedBundle(number, range) => CodeObject::parse(&self.packed_bundle(*number)?[range.clone()]),
        }?;
        if object.offer() != self.offers[index] {
            return Err(self.format.damaged(format!("the entry for {} holds other code", self.offers[index].target)));
        }
        Ok(object)
    }

    /// Unpacks and validates the chosen object, and relabels it if the choice says so. The result is ready to load.
    ///
    /// It fails if the code turns out to be [wrong on this chip](CodeObject::unfit_member). Try the next choice then.
    pub fn prepare(&self, choice: &Choice) -> Result<CodeObject, Error> {
        if self.offers.get(choice.index) != Some(&choice.offer) {
            return Err(Error::NoSuchObject);
        }
        let mut object = self.unpack(choice.index)?;
        let chip = choice.device.without_features();
        if choice.fit() != Fit::Exact && object.unfit_member() == Some(chip) {
            return Err(Error::UnfitMember { family: choice.target(), chip });
        }
        if choice.is_relabelled() {
            object.relabel(choice.label);
        }
        Ok(object)
    }

    fn push(&mut self, offer: Offer, place: Place<'a>) {
        self.offers.push(offer);
        self.places.push(place);
    }

    /// Bundles lie back to back with zeros between. Searching for their magic would also find it inside payloads.
    fn add_bundles(&mut self, mut rest: &'a [u8]) -> Result<(), Error> {
        let mut unpacked_size = 0;
        while let Some(start) = rest.iter().position(|&byte| byte != 0) {
            let bytes = &rest[start..];
            let length = if bytes.starts_with(bundle::COMPRESSED_MAGIC) {
                let (header_length, packed) = bundle::read_compressed(bytes)?;
                unpacked_size += packed.size;
                limits::check("the unpacked size of all bundles in bytes", unpacked_size, limits::FILE_SIZE)?;
                let (plain, stream_length) = packed.unpack()?;
                let number = self.packed.len();
                self.add_entries(&plain, |range| Place::InPackedBundle(number, range))?;
                // A library can unpack to gigabytes, of which few are ever needed.
                let kept = if self.format == Format::HostBinary { OnceLock::new() } else { plain.into() };
                self.packed.push((packed, kept));
                header_length + stream_length
            } else if bytes.starts_with(bundle::MAGIC) {
                self.add_entries(bytes, |range| Place::Plain(&bytes[range]))?
            } else if self.format == Format::HostBinary {
                return Err(self.format.damaged("its .hip_fatbin section holds something other than offload bundles"));
            } else {
                break; // Runtimes too ignore what follows a bundle.
            };
            rest = &bytes[length..];
        }
        Ok(())
    }

    /// Returns the bundle's length.
    fn add_entries(&mut self, bytes: &[u8], place: impl Fn(Range<usize>) -> Place<'a>) -> Result<usize, Error> {
        let Bundle { entries, length } = bundle::read(bytes)?;
        for (id, range) in entries {
            match peek(&bytes[range.clone()]) {
                Ok(offer) => self.push(offer, place(range)),
                Err(error) => self.skipped.push(Skipped { id, error }),
            }
        }
        Ok(length)
    }

    fn packed_bundle(&self, number: usize) -> Result<&[u8], Error> {
        let (packed, plain) = &self.packed[number];
        if let Some(plain) = plain.get() {
            return Ok(plain);
        }
        let unpacked = packed.unpack()?.0;
        Ok(plain.get_or_init(|| unpacked))
    }
}

/// What a bare object is for. Its own header is believed, not its ID in a bundle.
fn peek(bytes: &[u8]) -> Result<Offer, Error> {
    match Format::detect(bytes)? {
        Format::Amdgpu => amdgpu::peek(bytes),
        Format::Ptx => Ok(CodeObject::parse(bytes)?.offer()),
        format => Ok(Contents::read(format, bytes)?.offer),
    }
}

impl fmt::Debug for Collection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collection").field("format", &self.format).field("offers", &self.offers).finish_non_exhaustive()
    }
}
