//! Dense samples, as memory for NumPy.

use bytemuck::NoUninit;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};
use retake::Entity;
use retake_inspect::{Float, SampleQuery, Sampler};

use crate::error::Result;
use crate::replay::Replay;
use crate::{value, work};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Query {
    features: Vec<String>,
    rate: Option<f64>,
    templates: Vec<String>,
    by_owner: bool,
    start: Option<f64>,
    end: Option<f64>,
    doubles: bool,
}

#[pyfunction]
pub fn sample<'py>(py: Python<'py>, replay: &Replay, query: Query) -> Result<Bound<'py, PyDict>> {
    let Query { features, rate, templates, by_owner, start, end, doubles } = query;
    let [start, end] = [start, end].map(|time| time.map(value::duration).transpose());
    let query = SampleQuery { features, rate, templates, by_owner, start: start?, end: end? };
    if doubles { sample_as::<f64>(py, replay, query) } else { sample_as::<f32>(py, replay, query) }
}

fn sample_as<'py, T: Float + NoUninit + Send>(
    py: Python<'py>,
    source: &Replay,
    query: SampleQuery,
) -> Result<Bound<'py, PyDict>> {
    let (replay, pass) = (source.replay.clone(), source.pass);
    let samples = work::run(py, &source.name, move |problems| {
        let mut sampler = Sampler::<T>::new(&replay, &query)?;
        let reader = sampler.reader();
        pass.run(
            &replay,
            |frame| {
                let numbers = reader.read(frame);
                let bytes = numbers.as_ref().map_or(0, |numbers| numbers.bytes());
                (numbers, bytes)
            },
            |frame| match frame {
                Ok(numbers) => sampler.push(&numbers?),
                Err(damage) => {
                    problems.push(damage);
                    Ok(())
                }
            },
        )?;
        sampler.finish()
    })?;
    let columns =
        samples.columns.iter().map(|it| (it.entity.map(Entity::id), &*it.template, it.owner));
    let answer = PyDict::new(py);
    answer.set_item("values", memory(py, &samples.values))?;
    answer.set_item("entities", memory(py, &samples.entities))?;
    answer.set_item("times", memory(py, &samples.times))?;
    answer.set_item("ticks", memory(py, &samples.ticks))?;
    answer.set_item("gaps", memory(py, &samples.gaps))?;
    answer.set_item("columns", columns.collect::<Vec<_>>())?;
    answer.set_item("covered", samples.covered)?;
    answer.set_item("features", samples.features)?;
    Ok(answer)
}

fn memory<'py>(py: Python<'py>, numbers: &[impl NoUninit]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(numbers))
}
