#include "base/intervals.h"

#include "base/hash.h"

static uint64_t priority(const struct interval *interval) {
    return hash_word(hash_word(interval->start, interval->tag), interval->end);
}

static int compare(const struct interval *a, const struct interval *b) {
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->tag > b->tag) - (a->tag < b->tag);
}

static struct interval *refreshed(struct interval *interval) {
    interval->largest_end = interval->end;
    if (interval->left && interval->left->largest_end > interval->largest_end)
        interval->largest_end = interval->left->largest_end;
    if (interval->right && interval->right->largest_end > interval->largest_end)
        interval->largest_end = interval->right->largest_end;
    return interval;
}

static void split(struct interval *tree, const struct interval *key, struct interval **below, struct interval **above) {
    if (!tree) {
        *below = *above = NULL;
    } else if (compare(tree, key) < 0) {
        split(tree->right, key, &tree->right, above);
        *below = refreshed(tree);
    } else {
        split(tree->left, key, below, &tree->left);
        *above = refreshed(tree);
    }
}

static struct interval *merge(struct interval *below, struct interval *above) {
    if (!below || !above)
        return below ? below : above;
    if (priority(below) > priority(above)) {
        below->right = merge(below->right, above);
        return refreshed(below);
    }
    above->left = merge(below, above->left);
    return refreshed(above);
}

void intervals_insert(struct interval **root, struct interval *interval) {
    for (uint64_t own = priority(interval); *root && priority(*root) > own;) {
        if (interval->end > (*root)->largest_end)
            (*root)->largest_end = interval->end;
        root = compare(interval, *root) < 0 ? &(*root)->left : &(*root)->right;
    }
    split(*root, interval, &interval->left, &interval->right);
    *root = refreshed(interval);
}

void intervals_remove(struct interval **root, struct interval *interval) {
    struct interval *tree = *root;
    if (tree == interval) {
        *root = merge(interval->left, interval->right);
    } else if (tree) {
        intervals_remove(compare(interval, tree) < 0 ? &tree->left : &tree->right, interval);
        refreshed(tree);
    }
}

void intervals_overlapping(struct interval *root, uint64_t start, uint64_t end, interval_list *found) {
    for (; root && root->largest_end > start; root = root->right) {
        if (root->left && root->left->largest_end > start)
            intervals_overlapping(root->left, start, end, found);
        if (root->start >= end)
            return;
        if (root->end > start)
            ARRAY_PUSH(*found, root);
    }
}

struct interval *intervals_holding(struct interval *root, uint64_t address) {
    while (root && !(root->start <= address && address < root->end))
        root = root->left && root->left->largest_end > address ? root->left
               : root->start <= address                        ? root->right
                                                               : NULL;
    return root;
}

static bool lies_between(const struct interval *tree, const struct interval *low, const struct interval *high) {
    if (!tree)
        return true;
    struct interval expected = *tree;
    return (!low || compare(low, tree) < 0) && (!high || compare(tree, high) < 0) &&
           refreshed(&expected)->largest_end == tree->largest_end &&
           (!tree->left || priority(tree->left) <= priority(tree)) &&
           (!tree->right || priority(tree->right) <= priority(tree)) && lies_between(tree->left, low, tree) &&
           lies_between(tree->right, tree, high);
}

bool intervals_are_consistent(const struct interval *root) {
    return lies_between(root, NULL, NULL);
}
