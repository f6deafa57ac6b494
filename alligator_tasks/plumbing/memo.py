"""A bounded memory of answers, shared by threads, that never asks twice for what is on its way."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memo(Generic[K, V]):
    def __init__(self, load: Callable[[list[K]], Sequence[V]], size: int) -> None:
        self._load, self._size = load, size
        self._recent: dict[K, V] = {}
        self._older: dict[K, V] = {}
        self._loading: dict[K, Future[dict[K, V]]] = {}
        self._lock = threading.Lock()

    def __call__(self, keys: Iterable[K]) -> dict[K, V]:
        found: dict[K, V] = {}
        mine: list[K] = []
        awaited: dict[K, Future[dict[K, V]]] = {}
        loading: Future[dict[K, V]] = Future()
        with self._lock:
            if len(self._recent) > self._size:
                self._recent, self._older = {}, self._recent
            for key in dict.fromkeys(keys):
                if key in self._recent:
                    found[key] = self._recent[key]
                elif key in self._older:
                    found[key] = self._recent[key] = self._older[key]
                elif key in self._loading:
                    awaited[key] = self._loading[key]
                else:
                    mine.append(key)
                    self._loading[key] = loading
        loaded: dict[K, V] = {}
        try:
            loaded = dict(zip(mine, self._load(mine) if mine else (), strict=True))
            loading.set_result(loaded)
        except BaseException as error:
            loading.set_exception(error)
            raise
        finally:
            with self._lock:
                self._recent |= loaded
                for key in mine:
                    del self._loading[key]
        return found | loaded | {key: future.result()[key] for key, future in awaited.items()}
