package names

import (
	"context"
	"runtime"
	"sync"
)

// InParallel calls work for each index below n, on all cores, until ctx ends.
func InParallel(ctx context.Context, n int, work func(i int)) {
	next := make(chan int, n)
	for i := range n {
		next <- i
	}
	close(next)
	var group sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() {
			for i := range next {
				if ctx.Err() == nil {
					work(i)
				}
			}
		})
	}
	group.Wait()
}

// A memo computes each key's value once.
type memo[T any] struct{ entries sync.Map }

func (m *memo[T]) get(key string, compute func() T) T {
	entry, ok := m.entries.Load(key)
	if !ok {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return entry.(func() T)()
}
