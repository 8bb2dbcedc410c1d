//! A function that is given a URL.
#![expect(unsafe_code, reason = "a forked process gets its environment from nobody but itself")]

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;

use super::Function;
use crate::url::proxy_variables;

impl Function<'_> {
    /// Keeps proxies from coming between the function and a server on loopback.
    #[must_use]
    pub fn avoiding_proxies(self) -> Self {
        let names = proxy_variables().into_iter().filter_map(|name| CString::new(name.into_vec()).ok());
        let names: Vec<_> = names.collect();
        let Self { name, call } = self;
        let call = move |input: &[u8], deliver: &mut dyn FnMut(&[u8])| {
            for name in &names {
                // SAFETY: this runs only in the forked child. Its first call removes the variables, when it has
                // no other thread that could read them, and later calls find nothing to change.
                unsafe { libc::unsetenv(name.as_ptr()) };
            }
            call(input, deliver)
        };
        Self { name, call: Box::new(call) }
    }
}
