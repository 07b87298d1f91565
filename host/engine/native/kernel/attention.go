package kernel

import (
	"fmt"
	"math"
)

// Attention describes causal self-attention. For each sequence and head,
//
//	y = softmax(q·kᵀ / √HeadWidth) · v
//
// where a position sees only itself and those before it. y has a row for each position of each
// sequence, with the heads side by side. A row of QKV is three such rows: of q, of k and of v.
type Attention struct {
	Sequences, Positions, Heads, HeadWidth int
	QKV                                    []float32
	// Mixed rounds the factors of each product to bfloat16, the softmax among them.
	Mixed bool
	// QKNorm first divides each head's query and key by their root mean square, as an RMS norm without weights does.
	QKNorm bool
	// Rotary, unless it is nil, first rotates them by their position.
	Rotary *Rotary
}

// The parts of a row of QKV.
const (
	queryPart = iota
	keyPart
	valuePart
	qkvParts
)

func (a *Attention) outputs() int { return a.Sequences * a.Positions * a.Heads * a.HeadWidth }

// Attend writes y.
func (p *Pool) Attend(a Attention, y []float32) {
	p.attend(attentionJob{Attention: a, y: y[:a.outputs()], work: (*head).forward})
}

// AttendBackward writes the gradient dQKV for dy. Like the tangent, it finds the softmax again,
// so nothing of the forward pass is kept.
func (p *Pool) AttendBackward(a Attention, dy, dQKV []float32) {
	p.attend(attentionJob{Attention: a, y: dy[:a.outputs()], dQKV: dQKV[:len(a.QKV)], work: (*head).backward})
}

// AttendTangent writes the tangent dy for dQKV.
func (p *Pool) AttendTangent(a Attention, dy, dQKV []float32) {
	p.attend(attentionJob{Attention: a, y: dy[:a.outputs()], dQKV: dQKV[:len(a.QKV)], work: (*head).tangent})
}

// attentionJob gives each thread whole heads, so no result depends on the number of threads.
type attentionJob struct {
	Attention
	y, dQKV []float32 // y is dy in a derivative
	work    func(h *head)
	pool    *Pool
}

func (p *Pool) attend(job attentionJob) {
	if min(job.Sequences, job.Positions, job.Heads, job.HeadWidth) < 1 || len(job.QKV) != qkvParts*job.outputs() {
		panic(fmt.Sprintf("kernel: %d values are not the q, k and v of %d sequences of %d positions, with %d heads of width %d",
			len(job.QKV), job.Sequences, job.Positions, job.Heads, job.HeadWidth))
	}
	job.pool = p
	p.attention = job
	cost := job.outputs() * job.Positions
	p.heads.Assign(job.Sequences*job.Heads, p.workersFor(cost))
	p.RunSized(&p.attention, cost)
	p.attention = attentionJob{}
}

func (j *attentionJob) Do(worker, _ int) {
	h := &j.pool.Worker(worker).scratch.head
	h.attentionJob, h.scale = j, float32(1/math.Sqrt(float64(j.HeadWidth)))
	h.format = FormatFor(j.Mixed)
	for from, to := j.pool.heads.Take(worker); from < to; from, to = j.pool.heads.Take(worker) {
		for h.index = from; h.index < to; h.index++ {
			j.work(h)
		}
	}
}

// head is one thread's work on one head of one sequence. It takes the queries a band at a time,
// and holds the scores of just that band.
type head struct {
	*attentionJob
	index int // among the heads of all sequences
	scale float32
	band

	packs      [5]buffer
	query, key embedded
}

// view is this head's positions × HeadWidth part of a slice with so many parts in a row.
func (h *head) view(data []float32, part, parts int) Matrix {
	width := h.Heads * h.HeadWidth
	first := (h.index/h.Heads*h.Positions*parts+part)*width + h.index%h.Heads*h.HeadWidth
	return Matrix{data[first:], h.Positions, h.HeadWidth, parts * width, 1}
}

func (h *head) split(qkv []float32) (q, k, v Matrix) {
	return h.view(qkv, queryPart, qkvParts), h.view(qkv, keyPart, qkvParts), h.view(qkv, valuePart, qkvParts)
}

// pack makes m the second factor of products: words in one of the head's buffers, in rows that the tile kernels can read whole.
func (h *head) pack(buffer int, m Matrix) Matrix {
	packed := h.packs[buffer].matrix(h.format.Words(m.Rows), m.Cols)
	h.Encode(h.format, packed.T(), m.T())
	return packed
}

// operands gives the q, k and v that are multiplied.
func (h *head) operands() (q, k, v Matrix) {
	q, k, v = h.split(h.QKV)
	return h.query.embed(&h.Attention, q), h.key.embed(&h.Attention, k), v
}

func (h *head) forward() {
	q, k, v := h.operands()
	kT, v, y := h.pack(0, k.T()), h.pack(1, v), h.view(h.y, 0, 1)
	for h.start(h.Positions); h.next(); {
		h.score(h.p, h.scale, q, kT, 0)
		h.softmax()
		h.gather(y, 1, h.p, v, 0)
	}
}

func (h *head) backward() {
	q, k, v := h.operands()
	dQuery, dKey, dv := h.split(h.dQKV)
	dq, dk, dy := h.query.derivative(dQuery), h.key.derivative(dKey), h.view(h.y, 0, 1)
	packedQ, packedK, packedDy := h.pack(0, q), h.pack(1, k), h.pack(2, dy)
	if h.format != Paired { // then the copies, which lie closer together, serve as either factor
		q, k, dy = packedQ, packedK, packedDy
	}
	kT, vT := h.pack(3, k.T()), h.pack(4, v.T())
	for h.start(h.Positions); h.next(); {
		h.score(h.p, h.scale, q, kT, 0)
		h.softmax()
		h.scatter(dv, 1, h.p, packedDy)
		h.score(h.d, 1, dy, vT, 0)
		h.softmaxGrad()
		h.gather(dq, h.scale, h.d, packedK, 0)
		h.scatter(dk, h.scale, h.d, packedQ)
	}
	h.query.pull(dQuery, dq)
	h.key.pull(dKey, dk)
}

func (h *head) tangent() {
	q, k, v := h.operands()
	dq, dk, dv := h.split(h.dQKV)
	dq, dk = h.query.push(dq), h.key.push(dk)
	kT, dkT, v, dv, dy := h.pack(0, k.T()), h.pack(1, dk.T()), h.pack(2, v), h.pack(3, dv), h.view(h.y, 0, 1)
	for h.start(h.Positions); h.next(); {
		h.score(h.p, h.scale, q, kT, 0)
		h.softmax()
		h.score(h.d, h.scale, dq, kT, 0)
		h.score(h.d, h.scale, q, dkT, 1)
		h.softmaxGrad()
		h.gather(dy, 1, h.d, v, 0)
		h.gather(dy, 1, h.p, dv, 1)
	}
}
