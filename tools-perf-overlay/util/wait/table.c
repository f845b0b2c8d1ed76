// SPDX-License-Identifier: GPL-2.0
/* Add waits up in a tree with a level for each key, and list its nodes in order. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include "hashmap.h"
#include "util/wait/table.h"

bool wait_table__has_key(const struct wait_table *table, const struct wait_key *key)
{
	for (int i = 0; i < table->nr_keys; i++) {
		if (table->keys[i] == key)
			return true;
	}
	return false;
}

void wait_table__add_key(struct wait_table *table, const struct wait_key *key)
{
	if (wait_table__has_key(table, key))
		return;

	table->keys[table->nr_keys++] = key;
	table->blames |= key->blames;
}

int wait_cell__cmp(const struct wait_cell *a, const struct wait_cell *b)
{
	int diff;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;

	diff = strcmp(a->name, b->name);
	if (diff)
		return diff;
	return strcmp(a->detail, b->detail);
}

static size_t node_hash(long key, void *ctx __maybe_unused)
{
	const struct wait_node *node = (void *)key;

	return node->hash;
}

static bool node_equal(long key1, long key2, void *ctx __maybe_unused)
{
	const struct wait_node *a = (void *)key1, *b = (void *)key2;

	return a->hash == b->hash && a->parent == b->parent && !wait_cell__cmp(&a->cell, &b->cell);
}

static size_t hash_cell(const struct wait_node *parent, const struct wait_cell *cell)
{
	return (size_t)parent * 65599 + 30 * str_hash(cell->name) + str_hash(cell->detail) +
	       cell->id;
}

/* Most nodes are the only child of their parent, and are found without the hash map. */
static int index_node(struct wait_table *table, struct wait_node *node)
{
	struct wait_node *sibling = node->next;

	if (!sibling)
		return 0;
	if (!sibling->next) {
		sibling->hash = hash_cell(sibling->parent, &sibling->cell);
		if (hashmap__set(table->nodes, sibling, sibling, NULL, NULL))
			return -ENOMEM;
	}
	return hashmap__add(table->nodes, node, node);
}

static struct wait_node *findnew_node(struct wait_table *table, struct wait_node *parent,
				      int level, const struct wait_cell *cell)
{
	struct wait_node *node, key = {
		.cell = { cell->name, cell->detail ?: "", cell->id },
		.parent = parent,
		.next = parent->first_child,
		.level = level,
	};
	char *name, *detail;

	if (key.next) {
		if (!wait_cell__cmp(&key.next->cell, &key.cell))
			return key.next;

		key.hash = hash_cell(parent, &key.cell);
		if (hashmap__find(table->nodes, &key, &node))
			return node;
	}

	node = malloc(sizeof(*node) + strlen(key.cell.name) + strlen(key.cell.detail) + 2);
	if (!node)
		return NULL;

	name = (char *)(node + 1);
	detail = stpcpy(name, key.cell.name) + 1;
	stpcpy(detail, key.cell.detail);
	*node = key;
	node->cell.name = name;
	node->cell.detail = detail;

	if (index_node(table, node)) {
		free(node);
		return NULL;
	}
	parent->first_child = node;
	return node;
}

static int add_totals(struct wait_totals *to, const struct wait_totals *from)
{
	wait_times__merge(&to->times, &from->times);

	if (!from->buckets)
		return 0;
	if (!to->buckets)
		to->buckets = calloc(WAIT_NR_BUCKETS, sizeof(*to->buckets));
	if (!to->buckets)
		return -ENOMEM;
	for (int i = 0; i < WAIT_NR_BUCKETS; i++)
		to->buckets[i] += from->buckets[i];
	return 0;
}

static bool is_empty(const struct wait_totals *totals)
{
	return !totals->times.count && !totals->times.total;
}

static int add(struct wait_table *table, const void *entry, const struct wait_cell *cells,
	       const struct wait_totals *totals, bool share)
{
	bool groups_only = table->blames && !share;
	struct wait_node *node = &table->root;

	if (is_empty(totals) || (share && !table->blames))
		return 0;

	if (!table->nodes) {
		struct hashmap *nodes = hashmap__new(node_hash, node_equal, NULL);

		if (IS_ERR(nodes))
			return -ENOMEM;
		table->nodes = nodes;
	}

	for (int level = 0; ; level++) {
		int err = add_totals(groups_only ? &node->waits : &node->rows, totals);
		struct wait_cell cell = {};

		if (err || level == table->nr_keys)
			return err;
		if (groups_only && table->keys[level]->blames)
			return 0;

		if (cells)
			cell = cells[level];
		else if (entry)
			err = table->keys[level]->fill(table->ctx, entry, &cell);
		else
			cell.name = "[other]";
		if (err)
			return err;

		node = findnew_node(table, node, level, &cell);
		if (!node)
			return -ENOMEM;
	}
}

int wait_table__add(struct wait_table *table, const void *entry,
		    const struct wait_totals *totals, bool share)
{
	return add(table, entry, /*cells=*/NULL, totals, share);
}

int wait_table__add_cells(struct wait_table *table, const struct wait_cell *cells,
			  const struct wait_totals *totals, bool share)
{
	return add(table, /*entry=*/NULL, cells, totals, share);
}

static void exit_node(struct wait_node *node)
{
	while (node->first_child) {
		struct wait_node *child = node->first_child;

		node->first_child = child->next;
		exit_node(child);
		free(child);
	}
	free(node->rows.buckets);
	free(node->waits.buckets);
}

void wait_table__clear(struct wait_table *table)
{
	exit_node(&table->root);
	hashmap__free(table->nodes);
	table->root = (struct wait_node){};
	table->nodes = NULL;
}

/*
 * A group shows its whole waits, as their number and lengths mean more than those of
 * their shares.  But a node below a key that blames has only shares, and a full map can
 * send a wait and its shares to different rows.  Then the sum of the rows is shown.
 */
const struct wait_totals *wait_node__totals(const struct wait_node *node)
{
	if (!is_empty(&node->waits) && node->waits.times.total == node->rows.times.total)
		return &node->waits;
	return &node->rows;
}

const struct wait_cell *wait_node__cell(const struct wait_node *node, int level)
{
	while (node->level > level)
		node = node->parent;
	return &node->cell;
}

/* By nearest rank, taking the waits in a bucket to be evenly spread. */
static u64 percentile(const struct wait_totals *totals, unsigned int percent)
{
	u64 rank = DIV_ROUND_UP(totals->times.count * percent, 100);

	if (!totals->buckets || rank == totals->times.count)
		return totals->times.max;

	for (int i = 0; i < WAIT_NR_BUCKETS; rank -= totals->buckets[i++]) {
		u64 from = max(wait_bucket_start(i), totals->times.min), to = totals->times.max;

		if (rank > totals->buckets[i])
			continue;
		if (i + 1 < WAIT_NR_BUCKETS && wait_bucket_start(i + 1) < to)
			to = wait_bucket_start(i + 1);
		return from + (u64)((double)(to - from) * (rank - 0.5) / totals->buckets[i]);
	}
	return totals->times.max;
}

u64 wait_node__field(const struct wait_node *node, enum wait_field field)
{
	const struct wait_totals *totals = wait_node__totals(node);

	switch (field) {
	case WAIT_FIELD_COUNT:
		return totals->times.count;
	case WAIT_FIELD_TOTAL:
		return totals->times.total;
	case WAIT_FIELD_MAX:
		return totals->times.max;
	case WAIT_FIELD_MIN:
		return totals->times.min;
	case WAIT_FIELD_AVG:
		return (totals->times.total + totals->times.overhang) /
		       max_t(u64, totals->times.count, 1);
	case WAIT_FIELD_P50:
		return percentile(totals, 50);
	case WAIT_FIELD_P90:
		return percentile(totals, 90);
	case WAIT_FIELD_P99:
		return percentile(totals, 99);
	case WAIT_NR_FIELDS:
	default:
		return 0;
	}
}

struct ranked_node {
	const struct wait_node *node;
	u64 value;
};

/* Orders two nodes of one level by the first key in which they differ. */
static int path_cmp(const struct wait_node *a, const struct wait_node *b)
{
	if (a == b)
		return 0;
	if (a->parent != b->parent)
		return path_cmp(a->parent, b->parent);
	return wait_cell__cmp(&a->cell, &b->cell);
}

static int ranked_cmp(const void *p1, const void *p2)
{
	const struct ranked_node *a = p1, *b = p2;

	if (a->value != b->value)
		return a->value > b->value ? -1 : 1;
	return path_cmp(a->node, b->node);
}

/* Counts the nodes at @level below @parent, and stores them if there is an array. */
static size_t collect(const struct wait_node *parent, int level, struct ranked_node *array)
{
	size_t nr = 0;

	for (const struct wait_node *node = parent->first_child; node; node = node->next) {
		if (node->level < level) {
			nr += collect(node, level, array ? array + nr : NULL);
		} else if (!is_empty(&node->rows)) {
			if (array)
				array[nr].node = node;
			nr++;
		}
	}
	return nr;
}

static const struct wait_node **sort_level(const struct wait_node *top, int level,
					   enum wait_field field)
{
	const struct wait_node **nodes;
	size_t nr = collect(top, level, NULL);
	struct ranked_node *ranked = calloc(nr + 1, sizeof(*ranked));

	if (!ranked)
		return NULL;

	collect(top, level, ranked);
	for (size_t i = 0; i < nr; i++)
		ranked[i].value = wait_node__field(ranked[i].node, field);
	qsort(ranked, nr, sizeof(*ranked), ranked_cmp);

	nodes = calloc(nr + 1, sizeof(*nodes));
	for (size_t i = 0; nodes && i < nr; i++)
		nodes[i] = ranked[i].node;
	free(ranked);
	return nodes;
}

const struct wait_node **wait_table__rows(const struct wait_table *table,
					  const struct wait_node *group, enum wait_field field)
{
	return sort_level(group, table->nr_keys - 1, field);
}

const struct wait_node **wait_table__sorted(const struct wait_table *table,
					    const struct wait_node *parent, enum wait_field field)
{
	if (parent)
		return sort_level(parent, 0, field);
	return wait_table__rows(table, &table->root, field);
}
