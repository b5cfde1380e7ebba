//! Times arboret on one input, through its public API. `harness/libraries.py` describes a worker.

mod batches;

use std::collections::HashMap;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use arboret::ndarray::{Array1, Array2};
use arboret::prune::{self, Cost};
use arboret::{
    ClassWeight, Column, Criterion, Dataset, ForestParams, Input, MaxFeatures, Model, ModelParams,
    Preset, Shrinkage, Table, Tree, TreeParams,
};
use ndarray_npy::ReadNpyExt;
use serde_json::{Value, json};

/// The `key=value` arguments.
struct Job(HashMap<String, String>);

impl Job {
    fn from_arguments() -> Result<Self> {
        let parse_pair = |argument: String| {
            let (key, value) =
                argument.split_once('=').context("expected key=value; use benches/run")?;
            Ok((key.into(), value.into()))
        };
        std::env::args().skip(1).map(parse_pair).collect::<Result<_>>().map(Self)
    }

    fn get_text(&self, key: &str) -> Result<&str> {
        Ok(self.0.get(key).with_context(|| format!("{key}= is missing; use benches/run"))?)
    }

    fn has_value(&self, key: &str, value: &str) -> bool {
        self.0.get(key).is_some_and(|actual| actual == value)
    }

    fn get_count(&self, key: &str) -> Result<Option<usize>> {
        let count = self.0.get(key).map(|value| value.parse()).transpose();
        count.with_context(|| format!("{key} must be an integer"))
    }

    fn read_array<A: ReadNpyExt>(&self, name: &str) -> Result<A> {
        let path = Path::new(self.get_text("directory")?).join(name).with_extension("npy");
        ndarray_npy::read_npy(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn read_rows(&self, name: &str) -> Result<Vec<usize>> {
        self.read_array::<Array1<i64>>(name)?.into_iter().map(|row| Ok(row.try_into()?)).collect()
    }

    fn read_table(&self) -> Result<Dataset<'static>> {
        Ok(arboret::read_csv(self.get_text("csv")?)?.target(self.get_text("target")?)?)
    }

    /// The forest parameters. Out-of-bag scoring and shrinkage are off unless the job has `defaults`;
    /// any other key that it omits keeps its default.
    fn create_params(&self) -> Result<ForestParams> {
        let is_extra_trees = self.has_value("model", "extra-trees");
        let params = if is_extra_trees { ForestParams::extra_trees() } else { ForestParams::new() };
        let mut params = params.seed(0);
        if !self.0.contains_key("defaults") {
            params = params.oob(self.0.contains_key("oob")).shrinkage(Shrinkage::None);
        }
        if let Some(trees) = self.get_count("trees")? {
            params = params.n_trees(trees);
        }
        if let Some(features) = self.get_count("features")? {
            params = params.max_features(MaxFeatures::Count(features));
        }
        if let Some(depth) = self.get_count("max_depth")? {
            params = params.max_depth(depth);
        }
        if let Some(name) = self.0.get("criterion") {
            params = params.criterion(name.parse::<Criterion>()?);
        }
        if let Some(name) = self.0.get("class_weight") {
            params = params.class_weight(name.parse::<ClassWeight>()?);
        }
        Ok(params)
    }
}

fn main() -> Result<()> {
    let job = Job::from_arguments()?;
    let result = match job.get_text("measure")? {
        "forest" if job.0.contains_key("csv") => measure_raw_file(&job)?,
        "forest" if job.0.contains_key("categories") => measure_categories(&job)?,
        "forest" => measure_arrays(&job)?,
        "outputs" => measure_outputs(&job)?,
        "batches" => batches::measure(&job)?,
        "tree" => measure_tree(&job)?,
        "c45" => measure_c45(&job)?,
        "file" => measure_file(&job)?,
        "explain" => measure_explain(&job)?,
        "read" => measure_read(&job)?,
        other => bail!("cannot measure {other}"),
    };
    println!("{result}");
    std::io::stdin().read_line(&mut String::new())?;
    Ok(())
}

/// The training or test rows that every library is given.
enum Arrays {
    Classification(Array2<f32>, Array1<i32>),
    Regression(Array2<f32>, Array1<f64>),
}

impl Arrays {
    fn read(job: &Job, part: &str) -> Result<Self> {
        let (x, y) = (format!("{part}_x"), format!("{part}_y"));
        Ok(match job.get_text("task")? {
            "classification" => Self::Classification(job.read_array(&x)?, job.read_array(&y)?),
            _ => Self::Regression(job.read_array(&x)?, job.read_array(&y)?),
        })
    }

    fn to_dataset(&self) -> Result<Dataset<'_>> {
        Ok(match self {
            Self::Classification(x, labels) => Dataset::classification(x.view(), labels)?,
            Self::Regression(x, y) => Dataset::regression(x.view(), y)?,
        })
    }
}

/// The result of `task`, and its duration in seconds.
fn measure_time<T>(task: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((black_box(task()?), start.elapsed().as_secs_f64()))
}

fn select_first_rows(data: &Dataset<'_>, count: usize) -> Result<Dataset<'static>> {
    Ok(data.select(&Vec::from_iter(0..count.min(data.n_rows())))?)
}

fn measure_tree(job: &Job) -> Result<Value> {
    let arrays = Arrays::read(job, "train")?;
    let params = TreeParams::cart().criterion(job.get_text("criterion")?.parse::<Criterion>()?);
    if let Some(rows) = job.get_count("warm_up_rows")? {
        params.fit(&select_first_rows(&arrays.to_dataset()?, rows)?)?;
    }
    let (tree, fit) = measure_time(|| Ok(params.fit(&arrays.to_dataset()?)?))?;
    let mut result = json!({ "fit": fit, "leaves": tree.n_leaves() });
    if job.0.contains_key("path") {
        let (_, path) = measure_time(|| Ok(prune::Path::new(&tree, Cost::Impurity)))?;
        result["path"] = path.into();
        result["fit_and_path"] = (fit + path).into();
    }
    Ok(result)
}

fn measure_c45(job: &Job) -> Result<Value> {
    let data = job.read_table()?;
    let (model, fit) = measure_time(|| Ok(ModelParams::from(Preset::C45).fit(&data)?))?;
    Ok(json!({ "fit": fit, "leaves": model.trees()[0].n_leaves() }))
}

fn measure_file(job: &Job) -> Result<Value> {
    let model = Model::from(job.create_params()?.fit(&Arrays::read(job, "train")?.to_dataset()?)?);
    let path = job.get_text("model")?;
    let ((), save) = measure_time(|| Ok(model.save(path)?))?;
    let (_, load) = measure_time(|| Ok(Model::load(path)?))?;
    Ok(json!({ "save": save, "load": load, "bytes": std::fs::metadata(path)?.len() }))
}

fn measure_explain(job: &Job) -> Result<Value> {
    let model = Model::from(job.create_params()?.fit(&Arrays::read(job, "train")?.to_dataset()?)?);
    let test = Arrays::read(job, "test")?;
    let test = test.to_dataset()?;
    let rows = select_first_rows(&test, job.get_text("explained_rows")?.parse()?)?;
    let repeats = job.get_text("repeats")?.parse()?;
    let (_, shap) = measure_time(|| Ok(model.shap(&rows)?))?;
    let (_, permutation) = measure_time(|| Ok(model.permutation_importance(&test, repeats, 0)?))?;
    let leaves: usize = model.trees().iter().map(Tree::n_leaves).sum();
    Ok(json!({ "shap": shap, "permutation": permutation, "leaves": leaves }))
}

fn measure_read(job: &Job) -> Result<Value> {
    let (data, read) = measure_time(|| job.read_table())?;
    Ok(json!({ "read": read, "rows": data.n_rows() }))
}

fn measure_arrays(job: &Job) -> Result<Value> {
    let (arrays, test) = (Arrays::read(job, "train")?, job.read_array::<Array2<f32>>("test_x")?);
    if !job.0.contains_key("weighted") {
        return measure_forest(job, || arrays.to_dataset(), &test);
    }
    let weights = job.read_array::<Array1<f64>>("train_weights")?;
    measure_forest(job, || Ok(arrays.to_dataset()?.with_weights(weights.to_vec())?), &test)
}

/// Measures a classifier on arrays whose first columns hold the codes of categories.
fn measure_categories(job: &Job) -> Result<Value> {
    let categories: usize = job.get_text("categories")?.parse()?;
    let to_columns = |x: &Array2<f32>| -> Vec<(String, Column)> {
        let column = |index| match x.column(index).into_iter() {
            codes if index < categories => {
                Column::categorical(codes.map(|&code| Some(code as u32)))
            }
            numbers => Column::Numeric(numbers.map(|&number| number.into()).collect()),
        };
        (0..x.ncols()).map(|index| (format!("x{index}"), column(index))).collect()
    };
    let (x, y) = (job.read_array("train_x")?, job.read_array::<Array1<i32>>("train_y")?);
    let dataset = || {
        let target = ("y".into(), Column::categorical(y.iter().map(Some)));
        Ok(Table::new(to_columns(&x).into_iter().chain([target]))?.target("y")?)
    };
    measure_forest(job, dataset, &Table::new(to_columns(&job.read_array("test_x")?))?)
}

fn measure_raw_file(job: &Job) -> Result<Value> {
    let data = job.read_table()?;
    let (train, test) = (job.read_rows("train_rows")?, job.read_rows("test_rows")?);
    measure_forest(job, || Ok(data.select(&train)?), &data.select(&test)?)
}

/// The fit time on some rows of a file, and the test rows' values or class probabilities.
fn measure_outputs(job: &Job) -> Result<Value> {
    let data = job.read_table()?;
    let (train, test) = (job.read_rows("train_rows")?, job.read_rows("test_rows")?);
    let (forest, fit) = fit(job, || Ok(data.select(&train)?))?;
    let outputs = Vec::from_iter(forest.outputs(&data.select(&test)?)?.into_values());
    let classes = forest.schema().classes().map(|classes| classes.names());
    Ok(json!({ "fit": fit, "outputs": outputs, "classes": classes }))
}

/// The job's model, and the seconds to build its dataset and fit it.
fn fit<'a>(job: &Job, dataset: impl Fn() -> Result<Dataset<'a>>) -> Result<(Model, f64)> {
    let params = job.create_params()?;
    if let Some(rows) = job.get_count("warm_up_rows")? {
        params.clone().n_trees(1).fit(&select_first_rows(&dataset()?, rows)?)?;
    }
    measure_time(|| {
        let data = dataset()?;
        if job.has_value("model", "cart") {
            return Ok(ModelParams::from(Preset::Cart).fit(&data)?);
        }
        let params = if job.0.contains_key("tuned") { params.tune(&data)?.params } else { params };
        Ok(params.fit(&data)?.into())
    })
}

fn measure_forest<'a>(
    job: &Job,
    dataset: impl Fn() -> Result<Dataset<'a>>,
    test: &impl Input,
) -> Result<Value> {
    let (forest, fit) = fit(job, dataset)?;
    let predictions = forest.predict(test)?;
    let mut predict = f64::INFINITY;
    for _ in 0..job.get_count("batches")?.unwrap_or(1) {
        predict = predict.min(measure_time(|| Ok(forest.predict(test)?))?.1);
    }
    Ok(json!({ "fit": fit, "predict": predict, "predictions": convert_to_json(&predictions) }))
}

fn convert_to_json(column: &Column) -> Value {
    match column.numbers() {
        Some(numbers) => numbers.into(),
        None => (0..column.len()).map(|row| column.label(row)).collect(),
    }
}
