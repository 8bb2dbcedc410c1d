//! The part of a script that calls the user's Python or JavaScript function.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use scathe_evidence::{Importer, Reader, Takes, Text};

use super::Script;

/// Prints all that a function returns. `ARGUMENT` stands for what that is given.
const PYTHON: &str = r#"import asyncio, copyreg, importlib, inspect, io, operator, os, sys
from collections.abc import Iterator, Mapping, Set
seen = {}; sys.setrecursionlimit(20000)
def offers(value, name):
    method = getattr(value, name, None)
    return callable(method) and (not inspect.ismethod(method) or method.__code__.co_argcount - len(method.__defaults__ or ()) <= 1)
def plain(value):
    if isinstance(value, (str, bytes, int, float, type)): return value
    if isinstance(value, (list, tuple)) and id(value) not in seen and not hasattr(value, "__dict__"): return [*map(plain, value)]
    if id(value) in seen or inspect.ismodule(value) or inspect.isroutine(value): return None
    if hasattr(value, "__dict__") or hasattr(value, "__slots__"): seen[id(value)] = value
    if inspect.iscoroutine(value): return plain(asyncio.run(value))
    if offers(value, "getpalette"):
        frames = range(getattr(value, "n_frames", 1))
        return [(value.seek(n), value.mode, value.size, value.tobytes(), value.getpalette()) for n in frames]
    if hasattr(value, "iloc"): return plain(value.axes), value.values.tolist()
    if hasattr(value, "attrs") and hasattr(value, "file"):
        return plain(value.attrs), plain(dict(value) if hasattr(value, "items") else value[()])
    if hasattr(value, "attrib") and hasattr(value, "tail"): return plain([value.tag, dict(value.attrib), value.text, value.tail, *value])
    for way in ("collect", "fetchall", "getroot", "to_pydict", "to_dict", "tolist", "tobytes", "read"):
        if offers(value, way): return plain(getattr(value, way)())
    if isinstance(value, Mapping): return plain([*value.items()])
    if isinstance(value, Set): return sorted(ascii(plain(item)) for item in value)
    items = [*map(plain, value)] if hasattr(value, "__iter__") else []
    names = [*getattr(value, "__dict__", ()), *copyreg._slotnames(type(value))]
    if isinstance(value, Iterator): names = [name for name in names if name[0] != "_"]
    fields = [getattr(value, name, None) for name in names]
    return (items, [plain(field) for field in fields if not isinstance(field, io.IOBase)]) if id(value) in seen or hasattr(value, "__iter__") else ascii(value)
module, name, path = sys.argv[1:]
result = open(os.dup(1), "w"); os.dup2(2, 1)  # What it prints is no part of its result.
value = operator.attrgetter(name)(importlib.import_module(module))(ARGUMENT)
print(None if value is None else ascii(plain(value)), file=result, flush=True)"#;

const NODE: &str = r#"const [from, file, name, path] = process.argv.slice(1);
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr); // What it prints is no part of its result.
import(require.resolve(file, { paths: [from] })).then(async (exported) => {
  const call = name.split(".").reduce((owner, key) => owner[key] ?? owner.default[key], exported);
  let value = await call(ARGUMENT);
  if (value?.[Symbol.asyncIterator] || value?.next) value = await stream.Readable.from(value).toArray();
  write(value == null ? "None\n" : v8.serialize(value));
});"#;

impl Script {
    /// Returns the command that calls a function, and prints its result.
    pub(super) fn function(
        &mut self,
        reader: &Reader,
        importer: Importer,
        file: &Text,
        wrapper: &str,
    ) -> Option<String> {
        let interpreter = self.word(reader, 0, file, &mut Vec::new())?;
        let typed = reader.arguments.get(1)?.as_bytes();
        let colon = memchr::memrchr(b':', typed)?;
        let [module, name] =
            [&typed[..colon], &typed[colon + 1..]].map(|part| Text::from(OsStr::from_bytes(part)));
        let own_file = match reader.files.iter().find(|named| named.argument == Some(1)) {
            Some(named) => Some(self.path_of(named)?),
            None => None,
        };
        let rest = format!("{} {}", name.quoted(), file.quoted());
        let (python, node) = match reader.takes() {
            None => ("path", "path"),
            Some(Takes::Stream) => (r#"open(path, "rb")"#, "fs.createReadStream(path)"),
            Some(Takes::Bytes) => (r#"open(path, "rb").read()"#, "fs.readFileSync(path)"),
            Some(Takes::Text) => (r#"open(path, "rb").read().decode()"#, r#"fs.readFileSync(path, "utf8")"#),
        };
        let project = self.project();
        if importer == Importer::Node {
            self.set(format!("call='{}'", NODE.replace("ARGUMENT", node)));
            let module = own_file.unwrap_or_else(|| module.quoted());
            return Some(format!(r#"{wrapper}{interpreter} -e "$call" -- {project} {module} {rest}"#));
        }
        self.set(format!("call='{}'", PYTHON.replace("ARGUMENT", python)));
        let (folder, module) = match own_file {
            Some(path) => (format!("$(dirname {path}):"), Text::from(module.as_path().file_stem()?)),
            None => (String::new(), module),
        };
        Some(format!(
            r#"PYTHONPATH={folder}{project}${{PYTHONPATH:+:$PYTHONPATH}} {wrapper}{interpreter} -B -c "$call" {} {rest}"#,
            module.quoted()
        ))
    }
}
