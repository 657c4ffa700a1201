//! Streams that are abandoned, resumed, contested or cannot write.

use std::fs;

use super::*;
use crate::base::error::Result;
use crate::results::store::stream::{Stream, StreamGroup, StreamPlan};
use crate::results::store::writer::ChainWriter;
use crate::results::verdict::ProblemKind;

const DRAWS: usize = 20_000;

fn plan(draws: usize, seed: u64, y: f64) -> StreamPlan {
    let x = || Layout::scalar("x", DataType::Real).axis("K", 3, None);
    let posterior = StreamGroup {
        group: Group::new("posterior").with_attribute("seed", seed),
        draws: Some(draws),
        layouts: vec![x(), Layout::scalar("k", DataType::Integer), Layout::scalar("odd", DataType::Bool)],
    };
    let starts = StreamGroup { group: Group::new("initial_point"), draws: None, layouts: vec![x()] };
    let fixed = Trace::new().with("observed_data", Array::from_data("y", &[], vec![y]).unwrap()).unwrap();
    StreamPlan { groups: vec![posterior, starts], chains: vec![2, 5], fixed }
}

fn advance(writer: &mut ChainWriter, to: usize) -> Result<()> {
    if writer.rows(1) == 0 {
        writer.push(1, &[7.0, 8.0, 9.0])?;
    }
    (writer.rows(0)..to).map(|draw| draw as f64).try_for_each(|x| writer.push(0, &[x, x + 0.25, x + 0.5, -x, x % 2.0]))
}

fn complete(stream: Stream, draws: usize) -> Trace {
    for position in 0..2 {
        let mut writer = stream.chain(position).unwrap();
        advance(&mut writer, draws).unwrap();
        writer.set_attribute("metric", "diagonal");
        writer.finish(ChainStatus::Complete, b"end").unwrap();
    }
    stream.finish(1.5).unwrap()
}

pub(super) fn write_run(path: &Path, draws: usize) -> Trace {
    complete(Stream::create(path, plan(draws, 1, 0.0)).unwrap(), draws)
}

/// Commits some of ten draws to each chain, and stops as a kill would.
pub(super) fn abandon_run(path: &Path, draws: [usize; 2]) {
    let stream = Stream::create(path, plan(10, 1, 0.0)).unwrap();
    for (position, draws) in draws.into_iter().enumerate() {
        let mut writer = stream.chain(position).unwrap();
        advance(&mut writer, draws).unwrap();
        writer.commit(b"state").unwrap();
    }
}

fn lengths(trace: &Trace) -> Vec<(usize, usize)> {
    trace.chains().iter().map(|chain| (chain.number, chain.draws)).collect()
}

/// What a Zarr reader sees of the first element of the first chain's `x`.
fn raw_draws(path: &Path) -> Vec<f64> {
    let mut bytes = Vec::new();
    for file in files_under(&path.join("posterior/x/c/0")) {
        let chunk = fs::read(file).unwrap();
        let (values, checksum) = chunk.split_last_chunk().unwrap();
        assert_eq!(crc32c::crc32c(values).to_le_bytes(), *checksum);
        bytes.extend(values);
    }
    bytes.as_chunks::<8>().0.iter().step_by(3).map(|&word| f64::from_le_bytes(word)).collect()
}

#[test]
fn an_abandoned_run_holds_its_commits_and_resumes_to_the_same_trace() {
    let ((_folder, path), (_other, unbroken)) = (scratch(), scratch());
    let stream = Stream::create(&path, plan(DRAWS, 1, 0.0)).unwrap();
    assert_eq!(lengths(&Trace::load(&path).unwrap()), [(2, 0), (5, 0)]);
    let mut writer = stream.chain(0).unwrap();
    advance(&mut writer, 300).unwrap();
    writer.commit(b"at\n300").unwrap();
    advance(&mut writer, DRAWS).unwrap();
    drop((writer, stream));

    let partial = Trace::load(&path).unwrap();
    assert_eq!(lengths(&partial), [(2, 300), (5, 0)]);
    assert!(partial.verdict().problem(ProblemKind::IncompleteChain).is_some());
    let k = partial.posterior("k").unwrap().to_f64();
    assert!(k.len() == 600 && k[299] == -299.0 && k[300..].iter().all(|k| k.is_nan()));
    assert!(partial.initial_point("x").unwrap().to_f64()[3].is_nan());
    let raw = raw_draws(&path);
    assert!(raw[10_001] == 10_001.0 && raw.iter().zip(0..).all(|(&x, draw)| x.is_nan() || x == f64::from(draw)));
    assert!(fs::read_to_string(path.join("zarr.json")).unwrap().contains(r#"{"complete":0,"ppl"#));

    assert_fails(Stream::create(&path, plan(DRAWS, 1, 0.0)), "unfinished run");
    assert_eq!(Stream::stored_attribute(&path, "seed").unwrap(), Some(1_u64.into()));
    let stream = Stream::resume(&path, plan(DRAWS, 1, 0.0)).unwrap();
    let mut writer = stream.chain(0).unwrap();
    assert_eq!((writer.checkpoint(), writer.rows(0)), (Some(&b"at\n300"[..]), 300));
    assert_eq!(raw_draws(&path), raw);
    writer.commit(b"at\n300").unwrap();
    assert!(raw_draws(&path)[300..].iter().all(|x| x.is_nan()));
    drop(writer);
    let resumed = complete(stream, DRAWS);
    assert!(resumed.is_complete() && resumed.groups[0].arrays.iter().all(|array| array.unread().is_some()));
    assert_eq!(resumed, write_run(&unbroken, DRAWS));
    assert_eq!(resumed, Trace::load(&path).unwrap());
    assert_eq!(resumed.posterior("x").unwrap().to_f64().last(), Some(&19_999.5));
    assert!(fs::read_to_string(path.join("zarr.json")).unwrap().contains(r#"{"complete":1,"ppl"#));
}

#[test]
fn only_the_same_run_resumes() {
    let (_folder, path) = scratch();
    drop(Stream::resume(&path, plan(10, 1, 0.0)).unwrap());
    assert_fails(Stream::resume(&path, plan(10, 2, 0.0)), "its `seed` is 1, not 2");
    assert_fails(Stream::resume(&path, plan(10, 1, 3.0)), "its data `y` is different");
    assert_fails(Stream::resume(&path, plan(11, 1, 0.0)), "its `x` has another shape");
    assert_fails(
        Stream::resume(&path, StreamPlan { chains: vec![2], ..plan(10, 1, 0.0) }),
        "its chains are [2, 5], not [2]",
    );
    let record = path.join(".ppl/chain-1");
    fs::write(&record, &fs::read(&record).unwrap()[1..]).unwrap();
    assert_fails(Stream::resume(&path, plan(10, 1, 0.0)), "fails its checksum");
    specimen().save(&path).unwrap();
    assert_fails(Stream::resume(&path, plan(10, 1, 0.0)), "no checkpoints");
}

#[test]
fn a_second_writer_is_refused_while_any_part_of_the_first_lives() {
    let (_folder, path) = scratch();
    let writer = Stream::create(&path, plan(10, 1, 0.0)).unwrap().chain(0).unwrap();
    assert_fails(Stream::create(&path, plan(10, 1, 0.0)), "another run is writing");
    assert_fails(Stream::resume(&path, plan(10, 1, 0.0)), "another run is writing");
    assert_fails(specimen().save(&path), "another run is writing");
    drop(writer);
    assert!(complete(Stream::resume(&path, plan(10, 1, 0.0)).unwrap(), 10).is_complete());
}

#[test]
fn a_failed_write_loses_nothing_committed() {
    let (_folder, path) = scratch();
    let mut stream = Stream::create(&path, plan(DRAWS, 1, 0.0)).unwrap();
    let mut writer = stream.chain(0).unwrap();
    advance(&mut writer, 50).unwrap();
    writer.commit(b"50").unwrap();
    // The second chunk of the second array cannot be written, once the first array's has been.
    let obstacle = path.join("posterior/k/c/0/1");
    fs::create_dir(&obstacle).unwrap();
    assert_fails(advance(&mut writer, DRAWS), "cannot write draws");
    assert_fails(writer.finish(ChainStatus::Complete, b"end"), "an earlier write failed");
    drop(writer);
    stream.fail(0, "the disk is full");
    let trace = stream.finish(1.0).unwrap();
    assert_eq!(lengths(&trace), [(2, 50), (5, 0)]);
    assert_eq!(trace.chains()[0].status, ChainStatus::Failed("the disk is full".into()));
    assert_eq!(trace, Trace::load(&path).unwrap());

    fs::remove_dir(obstacle).unwrap();
    let resumed = complete(Stream::resume(&path, plan(DRAWS, 1, 0.0)).unwrap(), DRAWS);
    assert!(resumed.is_complete() && resumed.attribute("sampling_time") == Some(&2.5.into()));
}

#[test]
fn damage_is_neither_resumed_nor_sealed_in() {
    let (_folder, path) = scratch();
    abandon_run(&path, [5, 3]);
    let mut writer = Stream::resume(&path, plan(10, 1, 0.0)).unwrap().chain(0).unwrap();
    advance(&mut writer, 7).unwrap();
    let file = "posterior/x/c/0/0/0";
    let mut bytes = fs::read(path.join(file)).unwrap();
    bytes[30] ^= 4;
    fs::write(path.join(file), bytes).unwrap();
    assert_fails(writer.commit(b"state"), file);
    drop(writer);
    assert_fails(Stream::resume(&path, plan(10, 1, 0.0)), file);
}

#[test]
fn a_stream_replaces_a_finished_one_and_survives_a_save_in_place() {
    let (_folder, path) = scratch();
    write_run(&path, 3);
    let open = write_run(&path, 8);
    open.save(&path).unwrap();
    assert_eq!(open.posterior("k").unwrap().to_f64()[7], -7.0);
}

#[test]
fn counts_with_gaps_stream_and_resume() {
    let (_folder, path) = scratch();
    let counts =
        |last| Array::from_data("n", &[3], vec![1, crate::results::trace::values::Values::MISSING, last]).unwrap();
    let with =
        |last| StreamPlan { fixed: Trace::new().with("observed_data", counts(last)).unwrap(), ..plan(4, 1, 0.0) };
    drop(Stream::create(&path, with(2)).unwrap());
    assert_fails(Stream::resume(&path, with(3)), "its data `n` is different");
    let trace = complete(Stream::resume(&path, with(2)).unwrap(), 4);
    assert_eq!((trace.groups.len(), trace.observed_data("n").unwrap()), (3, &counts(2)));
}
