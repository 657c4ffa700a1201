//! Whole traces, there and back.

use std::fs;

use super::*;
use crate::results::store::place::{Replacement, replace_in_two_steps};
use crate::results::trace::values::Values;
use crate::results::verdict::ProblemKind;

#[test]
fn a_trace_survives_with_all_that_it_knows() {
    let (_folder, path) = scratch();
    let trace = specimen()
        .with("prior", Array::from_draws("none", &[1, 2, 0], Vec::<f64>::new()).unwrap())
        .and_then(|trace| trace.with("predictions", Array::from_draws("unstarted", &[2, 0, 3], Vec::<i64>::new())?))
        .unwrap();
    trace.save(&path).unwrap();
    for read in [Trace::load(&path).unwrap(), Trace::open(&path).unwrap()] {
        assert_eq!(read.verdict(), trace.verdict());
        assert_eq!(read.summary().to_string(), trace.summary().to_string());
        assert_eq!(read, trace);
    }
}

#[test]
fn every_format_still_opens() {
    for version in 1..=crate::results::store::manifest::FORMAT_VERSION {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/version-{version}.zarr"));
        assert_eq!(Trace::load(path).unwrap(), specimen());
    }
}

#[test]
fn stuck_and_constant_stay_apart_after_loading() {
    let (_folder, path) = scratch();
    let constant = |name| Array::from_draws(name, &[2, 50, 2, 2], vec![1.0; 400]).unwrap();
    let mut factor = constant("corr");
    factor.layout.freedom = Freedom::LowerTriangle;
    let group = Group::new("posterior").with_arrays([factor, constant("eye").deterministic()]);
    Trace::new().with_group(group).save(&path).unwrap();
    let verdict = Trace::load(&path).unwrap().verdict();
    assert_eq!(verdict.problem(ProblemKind::Stuck).unwrap().elements, ["corr[1, 0]"]);
}

#[test]
fn names_never_lead_out_of_the_store() {
    let (folder, path) = scratch();
    let long = "é".repeat(300);
    let outside = folder.path().join("outside").display().to_string();
    let names =
        ["../up", &outside, "..", ".", "", "zarr.json", ".ppl", "a\\b\0", "__x", "c", "draw", "%2E", &long, &long[2..]];
    let mut trace = Trace::new();
    for name in names {
        let array = Array::from_draws(name, &[1, 1, 1], vec![name.len() as f64]).unwrap();
        let dim = if name == "draw" { "x" } else { name };
        let array = array.with_dims(&[dim]).unwrap().with_labels(dim, [name]).unwrap();
        trace = trace.with("posterior", array.clone()).unwrap().with(name, array).unwrap();
    }
    trace.save(&path).unwrap();
    assert!(files_under(folder.path()).iter().all(|file| file.starts_with(&path)));
    assert_eq!(Trace::load(&path).unwrap(), trace);
}

#[test]
fn only_a_trace_or_an_empty_folder_is_replaced() {
    let (folder, path) = scratch();
    let refused = |words: &str| {
        let before = files_under(folder.path());
        assert_fails(specimen().save(&path), words);
        assert_eq!(files_under(folder.path()), before);
    };
    fs::write(&path, "thesis").unwrap();
    refused("it is not a trace");
    fs::remove_file(&path).unwrap();
    fs::create_dir(&path).unwrap();
    fs::write(path.join("zarr.json"), r#"{"zarr_format":3,"node_type":"group"}"#).unwrap();
    refused("not a trace that ppl wrote");
    fs::remove_file(path.join("zarr.json")).unwrap();

    Trace::new().with("prior", Array::from_draws("old", &[1, 1], vec![1.0]).unwrap()).unwrap().save(&path).unwrap();
    for notes in ["notes.txt", "prior/notes.txt", "prior/old/notes.txt"] {
        fs::write(path.join(notes), "mine").unwrap();
        refused("notes.txt` is not part of the trace");
        fs::remove_file(path.join(notes)).unwrap();
    }
    specimen().save(&path).unwrap();
    assert_eq!(Trace::load(&path).unwrap(), specimen());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_fails(specimen().save(folder.path().join("absent/fit.zarr")), "does not exist");
}

#[test]
fn a_save_that_fails_midway_leaves_the_old_trace() {
    let ((folder, path), (_other, source)) = (scratch(), scratch());
    specimen().save(&path).unwrap();
    specimen().save(&source).unwrap();
    let doomed = Trace::open(&source).unwrap();
    fs::remove_file(source.join("sample_stats/diverging/c/1/0")).unwrap();
    assert_fails(doomed.save(&path), "is missing");
    assert_eq!(Trace::load(&path).unwrap(), specimen());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_store_is_replaced_where_folders_cannot_be_exchanged() {
    let ((folder, path), (_other, source)) = (scratch(), scratch());
    Trace::new().save(&path).unwrap();
    specimen().save(&source).unwrap();
    let mut replacement = Replacement::begin(&path).unwrap();
    replacement.old = None;
    let draft = &replacement.draft.path;
    fs::remove_dir(draft).unwrap();
    assert!(replace_in_two_steps(draft, &path).is_err());
    assert_eq!(Trace::load(&path).unwrap(), Trace::new());
    fs::rename(&source, draft).unwrap();
    replace_in_two_steps(draft, &path).unwrap();
    drop(replacement);
    assert_eq!(Trace::load(&path).unwrap(), specimen());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn an_open_trace_survives_its_own_save_and_notices_another() {
    let (_folder, path) = scratch();
    specimen().save(&path).unwrap();
    let open = Trace::open(&path).unwrap();
    open.save(&path).unwrap();
    assert_eq!(open.posterior("k").unwrap(), specimen().posterior("k").unwrap());
    specimen().save(&path).unwrap();
    assert_fails(open.posterior("alpha"), "has been replaced");
    assert_fails(open.summary().get("alpha[Aitkin]"), "has been replaced");
    assert!(open.verdict().problem(ProblemKind::Unreadable).is_some());
}

#[test]
fn arrays_of_many_chunks_read_alike_from_disk_and_memory() {
    use crate::results::diagnostics::scan::Selection;
    let (_folder, path) = scratch();
    let counting = |name, shape: &[usize]| {
        let values: Vec<i64> = (0..shape.iter().product::<usize>() as i64).collect();
        Array::from_draws(name, shape, Values::Integer(values)).unwrap()
    };
    let trace = Trace::new().with("long", counting("x", &[2, 33_001, 2])).unwrap();
    let trace = trace.with("wide", counting("x", &[1, 901, 600])).unwrap();
    trace.save(&path).unwrap();
    let open = Trace::open(&path).unwrap();
    for (memory, disk) in trace.groups.iter().zip(&open.groups) {
        for limit in [2, 700, usize::MAX] {
            let column = |group: &Group| Selection::thinned(group, limit).column(&group.arrays[0], 1).unwrap();
            assert_eq!(column(disk), column(memory));
        }
    }
    assert_eq!(open, trace);
}
