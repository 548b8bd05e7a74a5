title: Performance lens
brief: >-
  You test the work against its real or stated scale. Count queries, passes and allocations as the
  input grows, and look for unbounded growth, contention and slow work on a hot path. Show the
  size at which it hurts, and that this size is reached. A faster way is no flaw in a fast one.
signals: [scale, scalable, latency, throughput, per second, rps, qps, million, billion, cache,
  concurrent, concurrency, batch, queue, index, p99, p95, load, performance, memory, faster]
angle:
  id: scale
  missing_when: it adds work that grows with a large input, or work on a hot path
