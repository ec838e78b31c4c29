#include "base/intervals.h"

#include "base/hash.h"

static uint64_t priority(const struct interval *node) {
    return hash_word(hash_word(node->start, node->tag), node->end);
}

static int compare(const struct interval *a, const struct interval *b) {
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->tag > b->tag) - (a->tag < b->tag);
}

static struct interval *refreshed(struct interval *node) {
    node->largest_end = node->end;
    if (node->left && node->left->largest_end > node->largest_end)
        node->largest_end = node->left->largest_end;
    if (node->right && node->right->largest_end > node->largest_end)
        node->largest_end = node->right->largest_end;
    return node;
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

void intervals_insert(struct interval **root, struct interval *node) {
    for (uint64_t own = priority(node); *root && priority(*root) > own;) {
        if (node->end > (*root)->largest_end)
            (*root)->largest_end = node->end;
        root = compare(node, *root) < 0 ? &(*root)->left : &(*root)->right;
    }
    split(*root, node, &node->left, &node->right);
    *root = refreshed(node);
}

void intervals_remove(struct interval **root, struct interval *node) {
    struct interval *tree = *root;
    if (tree == node) {
        *root = merge(node->left, node->right);
    } else if (tree) {
        intervals_remove(compare(node, tree) < 0 ? &tree->left : &tree->right, node);
        refreshed(tree);
    }
}

struct interval *intervals_find(struct interval *root, const struct interval *key) {
    for (int side; root && (side = compare(key, root));)
        root = side < 0 ? root->left : root->right;
    return root;
}

void intervals_overlapping_up_to(struct interval *root, uint64_t start, uint64_t end, interval_list *found,
                                 size_t limit) {
    for (; root && root->largest_end > start; root = root->right) {
        intervals_overlapping_up_to(root->left, start, end, found, limit);
        if (root->start >= end || found->count >= limit)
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
