"""A disk cache for kernels that treats any failure as a cache miss."""

# mypy: disable-error-code="no-untyped-call"
import hashlib
import pickle
from contextlib import suppress
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps


class _ChecksumSerializer(CompileResultCacheImpl):
    """Stores a SHA-256 with each entry, because corrupt machine code can be a valid pickle."""

    def reduce(self, compile_result: Any) -> tuple[bytes, bytes]:
        payload = dumps(super().reduce(compile_result))
        return hashlib.sha256(payload).digest(), payload

    def rebuild(self, target_context: Any, entry: tuple[bytes, bytes]) -> Any:
        checksum, payload = entry
        if hashlib.sha256(payload).digest() != checksum:
            raise pickle.UnpicklingError("kernel cache entry does not match its checksum")
        return super().rebuild(target_context, pickle.loads(payload))


class KernelCache(FunctionCache):
    """Recompiles and replaces a damaged entry, and ignores a failed write."""

    _impl_class = _ChecksumSerializer

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling corrupt bytes can raise any exception
            self._reset_index()
            return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        try:
            super().save_overload(signature, compile_result)
        except Exception:  # a full or read-only disk, or a corrupt index
            self._reset_index()

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Omit the closure, whose pickle varies between processes. The kernel name covers it."""
        return signature, codegen.magic_tuple()

    def _reset_index(self) -> None:
        with suppress(OSError):
            self.flush()
