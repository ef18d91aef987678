//! Program binaries: a [`Unit`] as bytes.
//!
//! | Bytes | Meaning |
//! |---|---|
//! | 8 | `TREFOIL\0` |
//! | 4 | The format's version, little-endian |
//! | 4 | CRC-32 of all that follows, little-endian |
//! | 1 | The [`UnitKind`] |
//! | 1 | 1 if the unit may be optimised |
//! | rest | Texts, each after its length in 8 bytes: the unit's name, its IR, its shaders' interfaces as JSON, and each source file's name and contents |

use crate::{Error, Format, Source, Unit, UnitKind};

const MAGIC: &[u8] = b"TREFOIL\0";
/// Every released version has to stay readable; `fixtures` has binaries of each.
const VERSION: u32 = 2;

impl Unit {
    /// The unit as bytes, which [`Self::from_binary`] reads back.
    pub fn to_binary(&self) -> Vec<u8> {
        let mut body = vec![self.kind as u8, self.optimize.into()];
        let ir = self.module.to_string();
        let interfaces = serde_json::to_string(&self.interfaces).unwrap_or_default();
        let files = self.texts.iter().flat_map(|(name, text)| [&**name, &**text]);
        for text in [&*self.name, &*ir, &*interfaces].into_iter().chain(files) {
            body.extend((text.len() as u64).to_le_bytes());
            body.extend(text.bytes());
        }
        [MAGIC, &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    /// Reads what [`Self::to_binary`] wrote, and refuses anything else.
    pub fn from_binary(bytes: &[u8]) -> Result<Self, Error> {
        const DAMAGED: Error = Error::Binary("it is damaged");
        let rest = bytes.strip_prefix(MAGIC).ok_or(Error::Binary("Trefoil did not write it"))?;
        let rest = rest.strip_prefix(&VERSION.to_le_bytes());
        let rest =
            rest.ok_or(Error::Binary("it is not in the format of this release or an earlier one"))?;
        let (checksum, body) = rest.split_first_chunk().ok_or(DAMAGED)?;
        let (&[kind, optimize], rest) = body.split_first_chunk().ok_or(DAMAGED)?;
        if u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
            return Err(DAMAGED);
        }
        let kind = UnitKind::from_repr(kind).ok_or(DAMAGED)?;
        let texts = split_texts(rest).ok_or(DAMAGED)?;
        let ([name, ir, interfaces], files) = texts.split_first_chunk().ok_or(DAMAGED)?;
        let interfaces = serde_json::from_str(interfaces).map_err(|_| DAMAGED)?;
        let texts =
            files.chunks_exact(2).map(|file| (file[0].to_owned(), file[1].into())).collect();
        let unit = Self::compile(&Source::new(name, Format::Nir, ir.as_bytes()));
        let unit = unit.map_err(|_| Error::Binary("its code cannot be read by this version"))?;
        Ok(Self { kind, optimize: optimize != 0, interfaces, texts, ..unit })
    }
}

fn split_texts(mut bytes: &[u8]) -> Option<Vec<&str>> {
    let mut texts = Vec::new();
    while !bytes.is_empty() {
        let (length, rest) = bytes.split_first_chunk()?;
        let text;
        (text, bytes) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        texts.push(str::from_utf8(text).ok()?);
    }
    Some(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary() -> Vec<u8> {
        let (module, interfaces, warnings) = Default::default();
        let (name, texts) = ("k.cl".to_owned(), vec![("k.cl".to_owned(), "int é;".into())]);
        Unit { module, interfaces, name, texts, kind: UnitKind::Library, optimize: false, warnings }
            .to_binary()
    }

    #[test]
    fn a_binary_reads_back() {
        let unit = Unit::from_binary(&binary()).unwrap();
        assert_eq!((unit.kind, unit.optimize), (UnitKind::Library, false));
        assert_eq!(unit.texts, [("k.cl".to_owned(), "int é;".into())]);
    }

    #[test]
    fn any_damage_is_noticed() {
        let binary = binary();
        for index in 0..binary.len() {
            let mut flipped = binary.clone();
            flipped[index] ^= 1;
            assert!(matches!(Unit::from_binary(&flipped), Err(Error::Binary(_))), "byte {index}");
            assert!(matches!(Unit::from_binary(&binary[..index]), Err(Error::Binary(_))));
        }
    }
}
