//! Runs any ONNX graph on `rten`, except for the two operators that it does not vectorize.
//!
//! Those would take three quarters of the time of a small network. `rten` takes no operators from
//! outside, so the graph is cut at each of them, and the parts between become models of their own.

mod operators;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::{panic, thread};

use operators::Operator;
use prost::Message;
use rten::{ModelOptions, RunOptions, ThreadPool, Value, ValueOrView};

use super::Cause;
use super::onnx::{GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto};

/// Their inner graphs read values that the node does not list, so no cut is known to be safe.
const NESTING: [&str; 3] = ["If", "Loop", "Scan"];

pub struct Runtime {
    input: String,
    outputs: Vec<String>,
    steps: Vec<Step>,
    pool: Arc<ThreadPool>,
}

struct Step {
    work: Work,
    inputs: Vec<String>,
    outputs: Vec<String>,
    /// The values that are still needed after it.
    kept: BTreeSet<String>,
}

enum Work {
    Rten(Box<rten::Model>),
    Own(Operator),
}

/// A graph's weights by their names: their shape, and their encoded message.
type Weights<'a> = HashMap<String, (Vec<i64>, &'a Vec<u8>)>;

impl Runtime {
    /// It computes these `outputs` from the graph's first input.
    pub fn new(file: &ModelProto, outputs: &[&str], threads: usize) -> Result<Self, Cause> {
        let graph = &file.graph;
        let input = graph.image_inputs().next().ok_or("it takes no image")?;
        let outputs = Vec::from_iter(outputs.iter().map(ToString::to_string));
        let mut weights = Weights::new();
        for encoded in &graph.initializer {
            let tensor = TensorProto::decode(&encoded[..])?;
            weights.insert(tensor.name, (tensor.dims, encoded));
        }
        let nodes = graph.node.iter().map(|node| NodeProto::decode(&node[..]));
        let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
        let may_cut = !nodes.iter().any(|node| NESTING.contains(&&*node.op_type));
        let own_operator = |node: &NodeProto| {
            let shape = node.input.get(1).and_then(|name| weights.get(name));
            Operator::of(node, shape.map(|(shape, _)| &shape[..])).filter(|_| may_cut)
        };

        // Going backwards shows which values each step has to give to the later ones.
        let mut steps = Vec::new();
        let mut part = Part::giving(BTreeSet::from_iter(outputs.clone()));
        for (node, encoded) in nodes.iter().zip(&graph.node).rev() {
            if may_cut && !node.output.iter().any(|name| part.needed.contains(name)) {
                continue;
            }
            let Some(operator) = own_operator(node) else {
                part.prepend(node, encoded);
                continue;
            };
            let kept = part.finish(file, &weights, may_cut, &mut steps)?;
            let mut needed = kept.clone();
            needed.retain(|name| !node.output.contains(name));
            needed.extend(node.given_inputs().cloned());
            steps.push(Step {
                work: Work::Own(operator),
                inputs: node.input.clone(),
                outputs: node.output.clone(),
                kept,
            });
            part = Part::giving(needed);
        }
        part.finish(file, &weights, may_cut, &mut steps)?;
        steps.reverse();
        Ok(Self {
            input: input.name.clone(),
            outputs,
            steps,
            pool: ThreadPool::with_num_threads(threads).into(),
        })
    }

    pub fn run(&self, input: Value) -> Result<Vec<Value>, Cause> {
        let run = || self.pool.run(|| self.run_steps(input));
        // A thread of another pool would start further tasks while it waits, each with its memory.
        if rayon::current_thread_index().is_none() {
            return run();
        }
        let outputs = thread::scope(|scope| scope.spawn(run).join());
        outputs.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    fn run_steps(&self, input: Value) -> Result<Vec<Value>, Cause> {
        let missing = |name: &String| format!("none of its nodes gives {name:?}");
        let mut values = HashMap::from([(&self.input, input)]);
        for step in &self.steps {
            let results = match &step.work {
                Work::Own(operator) => {
                    let inputs = Vec::from_iter(step.inputs.iter().map(|name| values.get(name)));
                    vec![operator.run(&inputs)?]
                }
                Work::Rten(model) => {
                    // `rten` works in place on a value that it owns.
                    let spent = values.extract_if(|name, _| !step.kept.contains(*name));
                    let mut spent = HashMap::<_, _>::from_iter(spent);
                    let mut inputs = Vec::new();
                    for (name, &id) in step.inputs.iter().zip(model.input_ids()) {
                        let owned = spent.remove(name).map(ValueOrView::from);
                        let value = owned.or(values.get(name).map(ValueOrView::from));
                        inputs.push((id, value.ok_or_else(|| missing(name))?));
                    }
                    let options = RunOptions::default().with_thread_pool(Some(self.pool.clone()));
                    model.run(inputs, model.output_ids(), Some(options))?
                }
            };
            values.extend(step.outputs.iter().zip(results));
            values.retain(|name, _| step.kept.contains(*name));
        }
        let take = |name| Ok(values.remove(name).ok_or_else(|| missing(name))?);
        self.outputs.iter().map(take).collect()
    }
}

/// The nodes between two cuts, which are collected from the last to the first.
struct Part {
    nodes: Vec<Vec<u8>>,
    /// The values that later steps need.
    kept: BTreeSet<String>,
    /// Those that have to exist before the nodes so far.
    needed: BTreeSet<String>,
    /// Those that these nodes take from before.
    read: BTreeSet<String>,
}

impl Part {
    fn giving(kept: BTreeSet<String>) -> Self {
        Self {
            nodes: Vec::new(),
            needed: kept.clone(),
            kept,
            read: BTreeSet::new(),
        }
    }

    fn prepend(&mut self, node: &NodeProto, encoded: &[u8]) {
        self.nodes.push(encoded.into());
        for names in [&mut self.needed, &mut self.read] {
            names.retain(|name| !node.output.contains(name));
            names.extend(node.given_inputs().cloned());
        }
    }

    /// Adds its step, and returns the values that it needs of the earlier ones.
    fn finish(
        mut self,
        file: &ModelProto,
        weights: &Weights,
        is_cut: bool,
        steps: &mut Vec<Step>,
    ) -> Result<BTreeSet<String>, Cause> {
        let is_weight = |name: &String| weights.contains_key(name);
        let is_given = |name: &&String| is_weight(name) || !self.needed.contains(*name);
        let outputs = Vec::from_iter(self.kept.iter().filter(is_given).cloned());
        let inputs = Vec::from_iter(self.read.iter().filter(|name| !is_weight(name)).cloned());
        let mut used = weights.clone();
        used.retain(|name, _| !is_cut || self.needed.contains(name));
        self.needed.retain(|name| !is_weight(name));
        self.nodes.reverse();
        let part = ModelProto {
            graph: GraphProto {
                node: self.nodes,
                initializer: used.into_values().map(|(_, each)| each.clone()).collect(),
                input: inputs.iter().map(ValueInfoProto::named).collect(),
                output: outputs.iter().map(ValueInfoProto::named).collect(),
            },
            ir_version: file.ir_version,
            opset_import: file.opset_import.clone(),
        };
        let mut options = ModelOptions::with_all_ops();
        let model = options.prepack_weights(true).load(part.encode_to_vec())?;
        steps.push(Step {
            work: Work::Rten(model.into()),
            inputs,
            outputs,
            kept: self.kept,
        });
        Ok(self.needed)
    }
}
