//! Values to and from Python's objects.

use std::collections::HashMap;
use std::time::Duration;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use retake::{Entity, Error, Limits, Value};

/// Deeper than any schema, and shallow enough for the stack if a list holds itself.
const MOST_DEPTH: usize = 128;

pub fn from_python(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    convert(object, 0)
}

fn convert(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if depth > MOST_DEPTH {
        return Err(PyValueError::new_err("the value is nested too deeply, or holds itself"));
    }
    let inner = |item: Bound<'_, PyAny>| convert(&item, depth + 1);
    Ok(if object.is_none() {
        Value::Null
    } else if object.is_exact_instance_of::<PyFloat>() {
        Value::F64(object.extract()?)
    } else if object.is_exact_instance_of::<PyBool>() {
        Value::Bool(object.extract()?)
    } else if object.is_exact_instance_of::<PyInt>() {
        let signed = object.extract().map(Value::I64);
        // As a float, one past 64 bits suits a float's field, and an integer's refuses it by name.
        signed
            .or_else(|_| object.extract().map(Value::U64))
            .or_else(|_| object.extract().map(Value::F64))?
    } else if object.is_exact_instance_of::<PyString>() {
        Value::String(object.extract()?)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Bytes(bytes.as_bytes().to_vec())
    } else if object.is_exact_instance_of::<PyList>() || object.is_exact_instance_of::<PyTuple>() {
        object.try_iter()?.map(|item| inner(item?)).collect::<PyResult<_>>()?
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let pairs = dict.iter().map(|(key, value)| Ok((inner(key)?, inner(value)?)));
        from_pairs(pairs.collect::<PyResult<_>>()?)
    } else {
        inner(object.py().import("retake._schema")?.call_method1("plain", (object,))?)?
    })
}

/// A struct if every key is a string, which a map's field takes too.
fn from_pairs(pairs: Vec<(Value, Value)>) -> Value {
    if !pairs.iter().all(|(key, _)| matches!(key, Value::String(_))) {
        return Value::Map(pairs);
    }
    let named =
        |(key, value)| if let Value::String(name) = key { Some((name, value)) } else { None };
    Value::Struct(pairs.into_iter().filter_map(named).collect())
}

pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    let vector = |parts: &[f32]| {
        PyTuple::new(py, parts.iter().map(|&it| f64::from(it))).map(Bound::into_any)
    };
    let record = |fields: &[(String, Value)]| {
        let dict = PyDict::new(py);
        fields.iter().try_for_each(|(name, value)| dict.set_item(name, to_python(py, value)?))?;
        PyResult::Ok(dict.into_any())
    };
    match value {
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::I64(number) => number.into_bound_py_any(py),
        Value::U64(number) => number.into_bound_py_any(py),
        Value::F32(number) => number.into_bound_py_any(py),
        Value::F64(number) => number.into_bound_py_any(py),
        Value::Vec2(parts) => vector(parts),
        Value::Vec3(parts) => vector(parts),
        Value::Vec4(parts) | Value::Quat(parts) => vector(parts),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::Entity(entity) => entity.id().into_bound_py_any(py),
        Value::Enum(name, fields) if fields.is_empty() => name.into_bound_py_any(py),
        Value::Enum(name, fields) => HashMap::from([(name, record(fields)?)]).into_bound_py_any(py),
        Value::List(items) => items
            .iter()
            .map(|it| to_python(py, it))
            .collect::<PyResult<Vec<_>>>()?
            .into_bound_py_any(py),
        Value::Map(pairs) => {
            let pairs =
                pairs.iter().map(|(key, value)| Ok((to_python(py, key)?, to_python(py, value)?)));
            let pairs = pairs.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)?;
            // Keys that Python cannot hash leave it a list of pairs.
            Ok(PyDict::from_sequence(&pairs).map_or(pairs, Bound::into_any))
        }
        Value::Struct(fields) => record(fields),
        _ => Ok(py.None().into_bound(py)),
    }
}

pub fn entity(id: u64) -> retake::Result<Entity> {
    Value::U64(id).to_entity()
}

/// Rounded to the microsecond, as a replay's times are.
pub fn duration(seconds: f64) -> retake::Result<Duration> {
    match (0.0..1e12).contains(&seconds) {
        true => Ok(Duration::from_micros((seconds * 1e6).round() as u64)),
        false => {
            Err(Error::invalid(format_args!("a time of {seconds} s is negative or out of range")))
        }
    }
}

pub fn seconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e6
}

/// The default limits, with some changed by name.
pub fn limits(changes: HashMap<String, usize>) -> retake::Result<Limits> {
    let mut limits = Limits::default();
    for (name, value) in changes {
        let all = [
            ("entities", &mut limits.entities),
            ("events", &mut limits.events),
            ("fields", &mut limits.fields),
            ("depth", &mut limits.depth),
            ("value_bytes", &mut limits.value_bytes),
            ("world_bytes", &mut limits.world_bytes),
            ("record_bytes", &mut limits.record_bytes),
        ];
        match all.iter().position(|(known, _)| *known == name) {
            Some(place) => *all[place].1 = value,
            None => return Err(Error::unknown("limit", &name, all.map(|(known, _)| known))),
        }
    }
    Ok(limits)
}
