//! Aliases can make a small file stand for gigabytes, so what it comes to is measured before any of it is kept.

use std::fmt;

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

const MAX_ADDED_MIB: usize = 16;
/// What a value counts for, besides its text.
const BYTES_PER_VALUE: usize = 16;

pub fn check(text: &str) -> Result<(), serde_yaml::Error> {
    // Without aliases there is at most one value to a character.
    let mut left = Allowance(text.len() * (BYTES_PER_VALUE + 1) + (MAX_ADDED_MIB << 20));
    serde_yaml::Deserializer::from_str(text).try_for_each(|document| left.deserialize(document))
}

struct Allowance(usize);

impl Allowance {
    fn take<E: de::Error>(&mut self, text: usize) -> Result<(), E> {
        let refusal = || E::custom(format!("aliases add more than {MAX_ADDED_MIB} MiB to the file"));
        self.0 = self.0.checked_sub(BYTES_PER_VALUE + text).ok_or_else(refusal)?;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Allowance {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident($($kind:ty)?))*) => {$(
        fn $visit<E: de::Error>(self $(, _: $kind)?) -> Result<(), E> {
            self.take(0)
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Allowance {
    type Value = ();

    scalars!(visit_unit() visit_none() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64));

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any YAML value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.take(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.take(0)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while fields.next_key_seed(&mut *self)?.is_some() {
            fields.next_value_seed(&mut *self)?;
        }
        self.take(0)
    }

    /// A value with a tag.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(&mut *self)?.1.newtype_variant_seed(self)
    }
}
