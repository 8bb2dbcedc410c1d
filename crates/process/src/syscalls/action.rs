//! The words in which the table describes a system call.

use scathe_evidence::durability::Flush;

/// The position of one of a call's arguments, from 0.
pub type Argument = usize;

/// What a system call does, and which of its arguments say how.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Moves bytes from a file to the caller's memory.
    Read { from: FileAt, to: Buffers },
    /// Moves bytes from the caller's memory to a file.
    Write { from: Buffers, to: FileAt, flags: Flags },
    /// Moves up to `count` bytes between two descriptors, within the kernel.
    Forward { from: FileAt, to: FileAt, count: Argument },
    /// Sends a message on a socket.
    Send { fd: Argument },
    /// Maps a file, or fresh memory.
    Map { len: Argument, protection: Argument, flags: Argument, fd: Argument, offset: Argument },
    /// Changes what may be done with mapped memory.
    Protect { address: Argument, len: Argument, protection: Argument },
    /// Makes a file share the blocks of another, which moves no bytes. With no `range` record, it takes them all.
    ShareBlocks { fd: Argument, range: Option<Argument> },
    /// Sets the length of an open file.
    SetLength { fd: Argument, len: Argument },
    /// Reserves or frees a stretch of an open file.
    Allocate { fd: Argument, mode: Argument, offset: Argument, len: Argument },
    /// Waits until a file or a folder is on the disk.
    Sync { fd: Argument, flush: Flush },
    /// Writes out what was stored to a stretch of mapped memory. The flags say whether it waits.
    SyncMap { address: Argument, len: Argument, flags: Argument },
    /// Waits until everything is on the disk: on every one, or on that of an open file.
    SyncAll { fd: Option<Argument> },
    /// Gives up a descriptor.
    Close { fd: Argument },
    /// Sets up an io_uring, with the record that `settings` points to.
    SetUpIoUring { settings: Argument },
    /// Hands the kernel `count` of the requests that wait in an io_uring.
    EnterIoUring { fd: Argument, count: Argument, flags: Argument },
    /// Hands the kernel requests by Linux's older interface for asynchronous I/O. `list` has pointers to them.
    Submit { count: Argument, list: Argument },

    /// Opens a file, and may make or empty it.
    Open { path: PathAt, flags: Flags },
    /// Sets the length of a file that need not be open.
    Truncate { path: PathAt, len: Argument },
    /// Makes a folder.
    MakeFolder { path: PathAt, mode: Argument },
    /// Makes a FIFO, a device or an empty file.
    MakeNode(PathAt),
    /// Makes a symbolic link that holds `text`.
    MakeLink { path: PathAt, text: Argument },
    /// Gives a file a second name.
    Link { from: PathAt, to: PathAt, flags: Flags },
    /// Takes a name away.
    Remove { path: PathAt, flags: Flags },
    /// Moves a name, or exchanges two.
    Rename { from: PathAt, to: PathAt, flags: Flags },
    /// Changes the permissions of whatever a path leads to.
    SetMode(PathAt),
    /// Changes a file's mode, owner, times or extended attributes. Landlock stops none of these calls.
    SetAttributes(Naming),
    /// Gives a socket an address. That of a Unix socket may be a new file.
    Bind { address: Argument, len: Argument },

    /// Writes a file's metadata to the record that `answer` points to. An open file needs no path.
    Stat { path: Option<PathAt>, answer: Argument, record: StatRecord },
    /// Asks whether a file exists, and what may be done with it.
    CheckAccess(PathAt),
    /// Follows a path for any other purpose, and changes no file.
    Visit(PathAt),
    /// Reads the names in an open folder.
    ListFolder { fd: Argument, len: Argument },

    /// Loads another program.
    Execute(PathAt),
    /// Starts a thread or a process. The flags are those of `clone`.
    StartTask(Flags),
    /// Ends the process, with all its threads.
    Exit,
    /// Sends a signal. `unused` is an argument that the call ignores, and that may hold [`OWN_MARK`](super::OWN_MARK).
    SendSignal { signal: Argument, unused: Option<Argument> },
    /// Asks for a signal or an event at a later time.
    SetTimer,
    /// Writes the time to the record that `answer` points to, seconds first. With no `clock`, it is the time of day.
    TellTime { clock: Option<Argument>, answer: Argument, returns_seconds: bool },

    /// Does nothing that a watcher needs to understand.
    Other,
}

impl Action {
    /// Returns the paths that the call follows.
    pub fn paths(self) -> impl Iterator<Item = PathAt> {
        let paths = match self {
            Self::Link { from, to, .. } | Self::Rename { from, to, .. } => [Some(from), Some(to)],
            Self::Open { path, .. }
            | Self::Truncate { path, .. }
            | Self::MakeFolder { path, .. }
            | Self::MakeLink { path, .. }
            | Self::Remove { path, .. }
            | Self::MakeNode(path)
            | Self::SetMode(path)
            | Self::CheckAccess(path)
            | Self::Visit(path)
            | Self::Execute(path)
            | Self::SetAttributes(
                Naming::Followed(path) | Naming::Unfollowed(path) | Naming::PathOrDescriptor(path, _),
            ) => [Some(path), None],
            Self::Stat { path, .. } => [path, None],
            _ => [None, None],
        };
        paths.into_iter().flatten()
    }
}

/// Where a call has a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathAt {
    /// The descriptor of the folder that a relative path starts from. Without one, that is the working folder.
    pub folder: Option<Argument>,
    pub text: Argument,
}

/// Where a call has its flags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flags {
    In(Argument),
    /// In the first field of the record that this argument points to, where a filter cannot see them.
    Behind(Argument),
    /// The call takes none, and acts as its newer form does with these.
    Fixed(i32),
}

/// An open file, and the place in it at which a transfer starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileAt {
    pub fd: Argument,
    pub offset: Offset,
}

/// Where a call has the offset of a transfer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offset {
    /// Nowhere: it uses the descriptor's own position.
    Own,
    /// In this argument. To `preadv2` and `pwritev2`, -1 there means the descriptor's own position.
    In(Argument),
    /// At the address in this argument. Null means the descriptor's own position.
    Behind(Argument),
}

/// The memory that a call reads into, or writes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Buffers {
    One {
        address: Argument,
        len: Argument,
    },
    /// An array of `iovec`.
    List {
        address: Argument,
        count: Argument,
    },
}

/// How a call names the file whose attributes it changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Naming {
    Descriptor(Argument),
    /// By a path. If that ends in a link, the file that it leads to is meant.
    Followed(PathAt),
    /// By a path. If that ends in a link, the link itself is meant.
    Unfollowed(PathAt),
    /// By a path that may be null or empty, and then means its descriptor. The flags say whether a link is followed.
    PathOrDescriptor(PathAt, Flags),
}

/// The C struct in which a call returns a file's metadata.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatRecord {
    Stat,
    Statx,
}
