//! The records of a schema and its fields.

use std::borrow::Cow;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::encoder::Encoder;
use crate::{Field, Kind, Levels, Schema};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SchemaRecord<'a> {
    features: Cow<'a, [Field]>,
    target: Cow<'a, Field>,
    encoder: Cow<'a, Encoder>,
    /// The targets after the first.
    #[serde(default)]
    other_targets: Cow<'a, [Field]>,
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (target, encoder) = (Cow::Borrowed(self.target()), Cow::Borrowed(self.encoder()));
        let (features, other_targets) = (self.features().into(), self.targets()[1..].into());
        SchemaRecord { features, target, encoder, other_targets }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SchemaRecord { features, target, encoder, other_targets } =
            SchemaRecord::deserialize(deserializer)?;
        let targets = [vec![target.into_owned()], other_targets.into_owned()].concat();
        let schema = Self::with_targets(features.into_owned(), targets);
        Ok(schema.map_err(D::Error::custom)?.with_encoder(encoder.into_owned()))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FieldRecord<'a> {
    name: Cow<'a, str>,
    kind: KindRecord<'a>,
}

#[derive(Serialize, Deserialize)]
enum KindRecord<'a> {
    Numeric,
    Date,
    DateTime,
    Time,
    Categorical(Cow<'a, [String]>),
    Ordinal(Cow<'a, [String]>),
}

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { name, kind } = self;
        let kind = match kind {
            Kind::Numeric => KindRecord::Numeric,
            Kind::Date => KindRecord::Date,
            Kind::DateTime => KindRecord::DateTime,
            Kind::Time => KindRecord::Time,
            Kind::Categorical(categories) => KindRecord::Categorical(categories.names().into()),
            Kind::Ordinal(categories) => KindRecord::Ordinal(categories.names().into()),
        };
        FieldRecord { name: name.into(), kind }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Field {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let FieldRecord { name, kind } = FieldRecord::deserialize(deserializer)?;
        let build_categories =
            |names: Cow<'_, [String]>| Levels::new(names.into_owned()).map_err(D::Error::custom);
        let kind = match kind {
            KindRecord::Numeric => Kind::Numeric,
            KindRecord::Date => Kind::Date,
            KindRecord::DateTime => Kind::DateTime,
            KindRecord::Time => Kind::Time,
            KindRecord::Categorical(names) => Kind::Categorical(build_categories(names)?),
            KindRecord::Ordinal(names) => Kind::Ordinal(build_categories(names)?),
        };
        Ok(Self { name: name.into_owned(), kind })
    }
}
