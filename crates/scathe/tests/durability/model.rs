//! The models, held to random writers and to a real ext4.

use std::collections::BTreeSet;

use scathe_durability::save_state;
use scathe_evidence::Folder;
use scathe_evidence::durability::Spec;

use crate::harness::Sandbox;
use crate::{COMMIT, SELECT, count, durability, insert, sandbox, unpack};

const RANDOM_WRITER: &str = "import contextlib, os, random, sys
os.chdir(sys.argv[1])
draw = random.Random(sys.argv[2])
for step in range(24):
    one, other = draw.sample('abc', 2)
    file = os.open(one, os.O_RDWR | os.O_CREAT)
    with contextlib.suppress(FileExistsError):
        draw.choice([
            lambda: os.pwrite(file, draw.randbytes(draw.randrange(1, 2000)), draw.randrange(1500)),
            lambda: os.pwrite(file, draw.randbytes(700), os.fstat(file).st_size),
            lambda: os.ftruncate(file, draw.randrange(1000)),
            lambda: os.fsync(file),
            lambda: os.rename(one, other),
            lambda: os.link(one, other),
            lambda: os.unlink(one),
        ])()
    os.close(file)
    if step % 6 == 5:
        file = os.open('f', os.O_WRONLY)
        os.write(file, b'%08d' % step)
        os.fsync(file)
        print(step, flush=True)
";

/// Each run ends with the verifier, which builds every state again and compares its hash.
#[test]
fn synced_data_is_in_every_later_state_and_the_verifier_builds_the_same_bytes() {
    let sandbox = sandbox();
    sandbox.write("random.txt", RANDOM_WRITER);
    for (seed, model) in (0..6).zip(["ext4", "posix"].into_iter().cycle()) {
        let plan =
            format!("text --model {model} --faults kill,power --cases 200 --fail-on wrong,unreadable,lost");
        let ran =
            durability(&sandbox, &format!("{plan} --read 'cat {{}}/f' -- python3 -S random.txt {{}} {seed}"));
        sandbox.scathe(ran.exits(0).offered("verify")).exits(0);
        assert!(count(&sandbox, "power", "new") > 20);
    }
}

/// The image, copied while it is mounted, is what the disk holds at that moment.
const CUT_THE_POWER: &str = r#"set -e
rm -rf disk cut real; mkdir -p mnt; truncate -s 32M disk; /usr/sbin/mkfs.ext4 -q -b 4096 disk
mount -o loop disk mnt; cp -r "$1" mnt/w; sync -f mnt; commit=$2; shift 2
"$@"
if [ "$commit" = true ]; then echo > mnt/other; sync mnt/other; fi
cp disk cut; umount mnt
mount -o loop cut mnt; cp -r mnt/w real; umount mnt"#;

/// Names and sizes. Two runs of a writer differ in its clocks and nonces.
fn shape(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.sh(&format!("find {folder} -type f -printf '%P %s\\n' | sort")).stdout
}

#[test]
fn what_a_real_ext4_leaves_is_among_the_planned_states() {
    let sandbox = sandbox();
    let probe =
        "truncate -s 4M disk; mkdir mnt; /usr/sbin/mkfs.ext4 -q disk; unshare --mount mount -o loop disk mnt";
    if sandbox.sh(&format!("({probe}) && echo mounts; true")).stdout.is_empty() {
        return eprintln!("this user cannot mount an image, so the model is not compared with ext4");
    }
    sandbox.write("cut.sh", CUT_THE_POWER);
    for (start, read, writer) in [
        ("text", unpack("gzip", "gz"), "-- gzip {}/f".to_owned()),
        ("text", unpack("gzip", "gz"), "-- gzip --synchronous {}/f".to_owned()),
        ("text", unpack("xz", "xz"), "-- xz {}/f".to_owned()),
        ("text", unpack("zstd", "zst"), "-- zstd -q --rm {}/f".to_owned()),
        ("text", String::new(), "-- sed -i s/1/22/ {}/f".to_owned()),
        ("db", SELECT.to_owned(), insert("pragma synchronous=FULL;")),
        ("db", SELECT.to_owned(), insert("pragma synchronous=EXTRA;")),
        ("repo", "--read 'git -C {} log'".to_owned(), COMMIT.to_owned()),
    ] {
        sandbox.sh("rm -rf ev states; mkdir states");
        sandbox
            .scathe(&format!("prepare durability {start} --faults power --out ev {read} {writer}"))
            .exits(0);
        let folder = Folder::open(&sandbox.path("ev")).unwrap();
        let mut planned = BTreeSet::new();
        for case in Spec::cases(&folder).unwrap().map(Result::unwrap) {
            let out = format!("states/{}", case.id);
            save_state(&folder, &case, &sandbox.path(&out)).unwrap();
            planned.insert(shape(&sandbox, &out));
        }
        let command = writer.trim_start_matches("-- ").replace("{}", "mnt/w");
        for commit in [false, true] {
            sandbox.sh(&format!("unshare --mount sh cut.sh {start} {commit} {command}"));
            let real = shape(&sandbox, "real");
            assert!(planned.contains(&real), "{writer}, journal committed: {commit}, left\n{real}");
        }
    }
}
