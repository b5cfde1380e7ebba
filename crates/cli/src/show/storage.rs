//! Where a fit kept its table and its trees.

use arboret::{DatasetRef, Resources, StoredModel};
use serde_json::{Value, json};

use super::print::print_note;

/// `cause` is a subject and its verb, such as "the trees exceed".
pub fn note_scratch_files(cause: &str, resources: &Resources) {
    let limit = match resources.memory_limit() {
        Some(limit) => format!("the memory limit of {limit}"),
        None => "the available memory".into(),
    };
    let directory = resources.temp_dir().display();
    print_note(&format!("{cause} {limit}, so training uses scratch files in {directory}"));
}

/// Prints a note if only the trees were moved to disk. The reader reports a table on disk.
pub fn note_spilled_trees(model: &StoredModel, data: DatasetRef<'_>, resources: &Resources) {
    if model.is_spilled() && matches!(data, DatasetRef::Memory(_)) {
        note_scratch_files("the trees exceed", resources);
    }
}

pub fn add_storage_json(
    object: &mut Value,
    model: &StoredModel,
    data: DatasetRef<'_>,
    resources: &Resources,
) {
    let get_name = |is_on_disk| if is_on_disk { "disk" } else { "memory" };
    let counts = resources.get_io_counts();
    object["storage"] = json!({
        "table": get_name(matches!(data, DatasetRef::Disk(_))),
        "trees": get_name(model.is_spilled()),
    });
    object["scratch"] =
        json!({ "read_bytes": counts.read_bytes, "written_bytes": counts.written_bytes });
}
