//! What a `--python` function returns is compared whole, or not at all.

use std::path::{Path, PathBuf};

use crate::harness::{Ran, Sandbox, repository};
use crate::sandbox;

/// The samples hold this as a value: the bytes of `MARKER!!`, as a little-endian integer.
const MARKER: &str = "int.from_bytes(b'MARKER!!', 'little')";

fn torch_python() -> PathBuf {
    repository().join(".venv/torch/bin/python3")
}

/// Checks a group of `python_results.py` in two processes, which must give the same outputs.
#[track_caller]
fn check_with(python: &Path, group: &str) {
    let [first, second] = ["1", "2"].map(|seed| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(python);
        command.arg("-B").arg(repository().join("crates/scathe/tests/audit/python_results.py")).arg(group);
        command.env("PYTHONPATH", repository().join("crates/process/python")).env("PYTHONHASHSEED", seed);
        Ran::from(command.output().unwrap()).exits(0).stdout
    });
    assert_eq!(first, second);
}

#[track_caller]
fn check(group: &str) {
    check_with(Path::new("python3"), group);
}

/// The damage that flips one bit of the marker in a file.
#[track_caller]
fn flip_marker(sandbox: &Sandbox, file: &str) -> String {
    let at = sandbox.read(file).windows(8).position(|bytes| bytes == b"MARKER!!").unwrap();
    format!("{file} --damage bit:at={at},bit=0")
}

#[test]
fn plain_values_are_json_and_distinct_values_differ() {
    check("plain");
}

#[test]
fn objects_show_all_their_state() {
    check("objects");
}

#[test]
fn the_readers_errors_are_told_from_ours() {
    check("failures");
}

#[test]
fn a_validators_answer_stays_plain_json() {
    check("answers");
}

#[test]
fn xml_mail_cursors_models_and_workbooks_are_read_whole() {
    check("documents");
}

#[test]
fn numpy_and_sparse_arrays_are_read_whole() {
    check("arrays");
}

#[test]
fn every_frame_of_an_image_is_read() {
    check("images");
}

#[test]
fn arrow_tables_and_datasets_are_read_whole() {
    check("arrow");
}

#[test]
fn pandas_frames_are_read_whole() {
    check("frames");
}

#[test]
fn polars_and_duckdb_results_are_read_whole() {
    check("queries");
}

#[test]
fn h5py_zarr_and_xarray_are_read_whole() {
    check("stores");
}

#[test]
fn tensors_and_modules_are_read_whole() {
    check_with(&torch_python(), "tensors");
}

#[test]
fn an_audit_sees_one_flipped_value_through_each_librarys_own_function() {
    let sandbox = Sandbox::new();
    let samples = format!(
        r#"
import h5py, numpy, PIL.Image, pyarrow, pyarrow.parquet
values = numpy.arange(3000)
values[1500] = {MARKER}
numpy.save("a.npy", values)
with h5py.File("a.h5", "w") as file: file["group/rows"] = values
table = pyarrow.table({{"cell": [values]}})
pyarrow.parquet.write_table(table, "a.parquet", compression="none", use_dictionary=False, write_statistics=False)
last = PIL.Image.frombytes("L", (8, 1), b"MARKER!!")
PIL.Image.new("L", (8, 1)).save("a.tiff", save_all=True, append_images=[last])
"#
    );
    sandbox.write("samples.py", samples);
    sandbox.sh("python3 samples.py");
    for (file, function) in [
        ("a.npy", "numpy:load"),
        ("a.h5", "h5py:File"),
        ("a.tiff", "PIL.Image:open"),
        ("a.parquet", "pyarrow.dataset:dataset"),
        ("a.parquet", "pandas:read_parquet"),
        ("a.parquet", "polars:scan_parquet"),
        ("a.parquet", "duckdb:read_parquet"),
    ] {
        let outcome = sandbox.outcome(&format!("{} --python {function}", flip_marker(&sandbox, file)));
        assert_eq!(outcome, "silent_error", "{function}");
    }
}

#[test]
fn an_error_in_a_lazy_read_is_the_readers_refusal() {
    let sandbox = Sandbox::new();
    let samples = format!(
        r#"
import h5py, numpy
numpy.savez("a.npz", rows=[{MARKER}])
with h5py.File("a.h5", "w") as file: file.create_dataset("rows", data=[{MARKER}], fletcher32=True)
"#
    );
    sandbox.write("samples.py", samples);
    sandbox.sh("python3 samples.py");
    for (file, function) in [("a.npz", "numpy:load"), ("a.h5", "h5py:File")] {
        let outcome = sandbox.outcome(&format!("{} --python {function}", flip_marker(&sandbox, file)));
        assert_eq!(outcome, "refusal", "{function}");
    }
}

#[test]
fn none_is_a_refusal_where_the_clean_file_gave_a_value() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"python3 -c 'import PIL.Image; PIL.Image.radial_gradient("L").save("a.jpg")'"#);
    let cut = |at: usize| sandbox.outcome(&format!("a.jpg --damage truncate:keep={at} --python cv2:imread"));
    // OpenCV gives up on a cut in the header, and fills in the rest of the picture after one in the data.
    assert_eq!(cut(50), "refusal returned_none");
    assert!(cut(sandbox.read("a.jpg").len() / 2).starts_with("silent_error"));
}

#[test]
fn a_result_that_cannot_be_read_stops_the_audit_with_a_wrapper_that_works() {
    let sandbox = sandbox();
    sandbox.sh("zip -q rows.zip rows.txt");
    let ran = sandbox.audit("rows.zip --python zipfile:ZipFile").exits(2).says("zipfile.ZipFile");
    assert!(!ran.stderr.contains("--ignore"), "{ran:#?}");
    let wrapper = &ran.stderr[ran.stderr.find("def read(path)").unwrap()..];
    sandbox.write("wrapper.py", format!("import zipfile\n{}\n", wrapper.lines().next().unwrap()));
    assert_eq!(sandbox.outcome("rows.zip --damage byte:at=500,mask=1 --python wrapper:read"), "refusal");
}
