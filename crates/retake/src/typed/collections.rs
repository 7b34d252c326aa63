//! Field types that hold many of another: arrays, lists, maps and sets.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use super::columns::{ColumnSource, ColumnWriter};
use super::{Facts, FieldType, describe, list_field, read_list, write_list};
use crate::schema::layout::{Node, Word};
use crate::value::words::write_each;
use crate::{Field, Limits, Result};

fn write_map<'a, K: FieldType + 'a, V: FieldType + 'a>(
    entries: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
    node: &Node,
    out: &mut Vec<Word>,
    limits: &Limits,
) -> Result<()> {
    let (entry, start) = (node.children()[0].children(), out.len());
    write_each(entries, out, limits, |(key, value), out| {
        key.write(&entry[0], out, limits)?;
        value.write(&entry[1], out, limits)
    })?;
    // Even a `BTreeMap` may be out of order, since its keys choose their own.
    node.end_map(&mut out[start..])
}

impl<T: FieldType, const N: usize> FieldType for [T; N] {
    const FACTS: Facts = T::FACTS.array(N);

    fn field() -> Field {
        T::array_field(N)
    }

    #[inline]
    fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
        T::write_array(self, node, out, limits)
    }

    #[inline]
    fn write_column(
        source: impl ColumnSource<Self>,
        node: &Node,
        out: &mut ColumnWriter<'_>,
    ) -> Option<()> {
        T::write_array_column(source, node, out)
    }

    #[inline]
    fn read(node: &Node, words: &mut &[Word]) -> Self {
        T::read_array(node, words)
    }
}

macro_rules! slices {
    ($($slice:ty),+) => {$(
        impl<T: FieldType> FieldType for $slice {
            const FACTS: Facts = T::FACTS.list();

            fn field() -> Field {
                T::slice_field()
            }

            #[inline]
            fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
                T::write_slice(self, node, out, limits)
            }

            #[inline]
            fn read(node: &Node, words: &mut &[Word]) -> Self {
                T::read_slice(node, words).into()
            }
        }
    )+};
}

slices!(Vec<T>, Box<[T]>);

impl<T: FieldType> FieldType for VecDeque<T> {
    const FACTS: Facts = T::FACTS.list();

    fn field() -> Field {
        list_field(T::field())
    }

    #[inline]
    fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
        write_list(self.iter(), node, out, limits)
    }

    #[inline]
    fn read(node: &Node, words: &mut &[Word]) -> Self {
        read_list::<T, _>(node, words)
    }
}

macro_rules! maps {
    ($($map:ty where [$($generics:tt)+];)+) => {$(
        impl<$($generics)+> FieldType for $map {
            const FACTS: Facts = V::FACTS.map(K::FACTS);

            fn field() -> Field {
                describe::map(K::field(), V::field())
            }

            fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
                write_map(self.iter(), node, out, limits)
            }

            fn read(node: &Node, words: &mut &[Word]) -> Self {
                read_list::<(K, V), _>(node, words)
            }
        }
    )+};
}

maps! {
    BTreeMap<K, V> where [K: FieldType + Ord, V: FieldType];
    HashMap<K, V, S> where [K: FieldType + Eq + Hash, V: FieldType, S: BuildHasher + Default];
}

/// A set is a map to an empty struct, which keeps it sorted and its members distinct.
macro_rules! sets {
    ($($set:ty where [$($generics:tt)+];)+) => {$(
        impl<$($generics)+> FieldType for $set {
            const FACTS: Facts = Facts::PLAIN.map(K::FACTS);

            fn field() -> Field {
                describe::map(K::field(), <()>::field())
            }

            fn write(&self, node: &Node, out: &mut Vec<Word>, limits: &Limits) -> Result<()> {
                write_map(self.iter().map(|key| (key, &())), node, out, limits)
            }

            fn read(node: &Node, words: &mut &[Word]) -> Self {
                // An entry has no words but its key's.
                read_list::<K, _>(&node.children()[0], words)
            }
        }
    )+};
}

sets! {
    BTreeSet<K> where [K: FieldType + Ord];
    HashSet<K, S> where [K: FieldType + Eq + Hash, S: BuildHasher + Default];
}
