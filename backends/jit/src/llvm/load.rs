//! Linking object files into this process, with LLVM's ORC.
//!
//! A linker is many times the size of a usual kernel, so the process has only one. Each kernel has
//! a library of its own in it, since all give their entries one name.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::LLVMErrorRef;
use inkwell::llvm_sys::orc2::{self as orc, lljit};

use super::check;
use crate::Error;

/// Machine code that can be called until this is dropped.
pub struct LoadedCode {
    library: Library,
    entry: u64,
}

#[derive(Clone, Copy)]
struct Library(orc::LLVMOrcJITDylibRef);

// SAFETY: a library is only used under the linker's lock.
unsafe impl Send for Library {}
// SAFETY: likewise.
unsafe impl Sync for Library {}

impl Drop for LoadedCode {
    fn drop(&mut self) {
        Linker::lock().release(self.library);
    }
}

impl LoadedCode {
    /// Links `objects` against each other and `symbols`, and finds the function named `entry`.
    pub fn new(
        objects: &[&[u8]],
        entry: &CStr,
        symbols: &[(&CStr, *const ())],
    ) -> Result<Self, Error> {
        super::machine::initialize();
        let mut linker = Linker::lock();
        let library = linker.empty_library()?;
        let linked =
            linker.add(library, objects, symbols).and_then(|()| linker.find(library, entry));
        linked.map(|entry| Self { library, entry }).inspect_err(|_| linker.release(library))
    }

    pub fn entry(&self) -> *const () {
        ptr::with_exposed_provenance(self.entry as usize)
    }
}

struct Linker {
    /// Null until the first library is made, and never disposed of.
    jit: lljit::LLVMOrcLLJITRef,
    /// ORC's C interface can empty a library but not remove it, so they are used again.
    spare: Vec<Library>,
    library_count: usize,
}

// SAFETY: ORC may be used from any thread.
unsafe impl Send for Linker {}

impl Linker {
    fn lock() -> MutexGuard<'static, Self> {
        static LINKER: Mutex<Linker> =
            Mutex::new(Linker { jit: ptr::null_mut(), spare: Vec::new(), library_count: 0 });
        LINKER.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn empty_library(&mut self) -> Result<Library, Error> {
        if let Some(library) = self.spare.pop() {
            return Ok(library);
        }
        self.library_count += 1;
        let name = CString::new(format!("kernel {}", self.library_count)).unwrap_or_default();
        let mut process = ptr::null_mut();
        // SAFETY: a null builder asks for the defaults. The library's name is new, and it takes over
        // the generator, which finds such functions as `memcpy`.
        unsafe {
            if self.jit.is_null() {
                check(lljit::LLVMOrcCreateLLJIT(&mut self.jit, ptr::null_mut()))?;
            }
            check(orc::LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(
                &mut process,
                lljit::LLVMOrcLLJITGetGlobalPrefix(self.jit),
                None,
                ptr::null_mut(),
            ))?;
            let library =
                orc::LLVMOrcExecutionSessionCreateBareJITDylib(self.session(), name.as_ptr());
            orc::LLVMOrcJITDylibAddGenerator(library, process);
            Ok(Library(library))
        }
    }

    fn session(&self) -> orc::LLVMOrcExecutionSessionRef {
        // SAFETY: whoever has or makes a library has made the JIT.
        unsafe { lljit::LLVMOrcLLJITGetExecutionSession(self.jit) }
    }

    fn add(
        &self,
        library: Library,
        objects: &[&[u8]],
        symbols: &[(&CStr, *const ())],
    ) -> Result<(), Error> {
        // SAFETY: each call takes over the names, the unit or the buffer that it is given.
        unsafe {
            let define = |&(name, address): &(&CStr, *const ())| orc::LLVMOrcCSymbolMapPair {
                Name: lljit::LLVMOrcLLJITMangleAndIntern(self.jit, name.as_ptr()),
                Sym: orc::LLVMJITEvaluatedSymbol {
                    Address: address.expose_provenance() as u64,
                    Flags: orc::LLVMJITSymbolFlags {
                        GenericFlags: EXPORTED_FUNCTION,
                        TargetFlags: 0,
                    },
                },
            };
            let mut pairs: Vec<_> = symbols.iter().map(define).collect();
            let unit = orc::LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len());
            check(orc::LLVMOrcJITDylibDefine(library.0, unit))?;
            for object in objects {
                let (start, name) = (object.as_ptr().cast(), c"kernel".as_ptr());
                let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, object.len(), name);
                check(lljit::LLVMOrcLLJITAddObjectFile(self.jit, library.0, buffer))?;
            }
        }
        Ok(())
    }

    /// The address of a symbol. Asking is what makes ORC link.
    fn find(&self, library: Library, name: &CStr) -> Result<u64, Error> {
        type Reply = mpsc::Sender<Result<u64, Error>>;
        extern "C" fn answer(
            error: LLVMErrorRef,
            found: orc::LLVMOrcCSymbolMapPairs,
            _: usize,
            reply: *mut c_void,
        ) {
            // SAFETY: ORC calls this once, with our box, and with an error or the one symbol.
            let (reply, address) = unsafe {
                (Box::<Reply>::from_raw(reply.cast()), check(error).map(|()| (*found).Sym.Address))
            };
            _ = reply.send(address);
        }

        let (reply, answers): (Reply, _) = mpsc::channel();
        let mut place = orc::LLVMOrcCJITDylibSearchOrderElement {
            JD: library.0,
            JDLookupFlags:
                orc::LLVMOrcJITDylibLookupFlags::LLVMOrcJITDylibLookupFlagsMatchAllSymbols,
        };
        // SAFETY: both lists have one element, and ORC copies them and takes over the name.
        unsafe {
            let mut symbol = orc::LLVMOrcCLookupSetElement {
                Name: lljit::LLVMOrcLLJITMangleAndIntern(self.jit, name.as_ptr()),
                LookupFlags: orc::LLVMOrcSymbolLookupFlags::LLVMOrcSymbolLookupFlagsRequiredSymbol,
            };
            let kind = orc::LLVMOrcLookupKind::LLVMOrcLookupKindStatic;
            let reply = Box::into_raw(Box::new(reply)).cast();
            orc::LLVMOrcExecutionSessionLookup(
                self.session(),
                kind,
                &mut place,
                1,
                &mut symbol,
                1,
                answer,
                reply,
            );
        }
        answers.recv().unwrap_or_else(|error| Err(Error::Llvm(error.to_string())))
    }

    /// Frees a library's code and names. If ORC cannot, the library is not used again.
    fn release(&mut self, library: Library) {
        // SAFETY: its code is no longer called.
        unsafe {
            self.spare.extend(check(orc::LLVMOrcJITDylibClear(library.0)).ok().map(|()| library));
            let names = orc::LLVMOrcExecutionSessionGetSymbolStringPool(self.session());
            orc::LLVMOrcSymbolStringPoolClearDeadEntries(names);
        }
    }
}

const EXPORTED_FUNCTION: u8 = orc::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported
    as u8
    | orc::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsCallable as u8;
