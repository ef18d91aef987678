//! Program binaries: a [`Unit`] as bytes.
//!
//! | Bytes | Meaning |
//! |---|---|
//! | 8 | `TREFOIL\0` |
//! | 4 | The format's version, little-endian |
//! | 4 | CRC-32 of all that follows, little-endian |
//! | 1 | The [`UnitKind`] |
//! | 1 | 1 if the unit may be optimised |
//! | rest | The IR, as text |

use crate::{Error, Format, Source, Unit, UnitKind};

const MAGIC: &[u8] = b"TREFOIL\0";
const VERSION: u32 = 1;

impl Unit {
    /// The unit as bytes, which [`Self::from_binary`] reads back.
    pub fn to_binary(&self) -> Vec<u8> {
        let mut body = vec![self.kind as u8, self.optimize.into()];
        body.extend(self.module.to_string().bytes());
        [MAGIC, &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    /// Reads what [`Self::to_binary`] wrote, and refuses anything else.
    pub fn from_binary(bytes: &[u8]) -> Result<Self, Error> {
        const DAMAGED: Error = Error::Binary("it is damaged");
        let rest = bytes.strip_prefix(MAGIC).ok_or(Error::Binary("Trefoil did not write it"))?;
        let rest = rest.strip_prefix(&VERSION.to_le_bytes());
        let rest = rest.ok_or(Error::Binary("another version of Trefoil wrote it"))?;
        let (checksum, body) = rest.split_first_chunk().ok_or(DAMAGED)?;
        let (&[kind, optimize], text) = body.split_first_chunk().ok_or(DAMAGED)?;
        if u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
            return Err(DAMAGED);
        }
        let kind = UnitKind::from_repr(kind).ok_or(DAMAGED)?;
        let unit = Self::compile(&Source::new("binary", Format::Nir, text));
        let unit = unit.map_err(|_| Error::Binary("its code cannot be read by this version"))?;
        Ok(Self { kind, optimize: optimize != 0, ..unit })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary() -> Vec<u8> {
        let (module, warnings) = Default::default();
        Unit { module, kind: UnitKind::Library, optimize: false, warnings }.to_binary()
    }

    #[test]
    fn a_binary_reads_back() {
        let unit = Unit::from_binary(&binary()).unwrap();
        assert_eq!((unit.kind, unit.optimize), (UnitKind::Library, false));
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
