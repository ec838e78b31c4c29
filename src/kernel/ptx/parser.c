// Parses as much of PTX as bears on addresses and control flow. It accepts any opcode, known or not.
#include "base/text.h"
#include "kernel/ptx/program.h"

#include "base/table.h"
#include "kernel/ptx/directives.h"

enum {
    MOST_REGISTERS = 1 << 21, // in all functions together
    DEEPEST_SCOPE = 64,
    LARGEST_FRAME = 1 << 24,
    MOST_POSITIONS = 64,
    MOST_OPERANDS = 1024,
    MODULE_SCOPE = 0,
    OPCODE_SCOPE = -1,
};

// A name in a scope, keyed by a 64-bit hash of the two.
struct binding {
    uint64_t key;
    enum operand_kind kind;
    uint32_t index, count; // `count` is that of a numbered range such as %r<8>
    UT_hash_handle hh;
};

// Labels may be used before they are defined, so these wait until their scope closes.
struct label_use {
    struct token name;
    uint32_t operand;
};

struct parser {
    struct lexer lexer;
    struct ptx_program *program;
    struct ptx_function *function;
    struct binding *bindings;
    int scopes[DEEPEST_SCOPE], depth, scope_count;
    ARRAY(struct label_use) label_uses;
    struct line_reader lines;
    size_t register_count;
    uint32_t unused_bytes; // of the next instruction
};

struct declaration {
    bool is_register;
    enum ptx_space space;
    unsigned bits;
    uint64_t size, alignment, range;
    struct token name;
};

static uint64_t binding_key(int scope, struct token name, bool is_range) {
    return hash_bytes(hash_word((uint64_t)scope, is_range), name.text, name.length);
}

static struct binding *find_in(struct parser *parser, int scope, struct token name, bool is_range) {
    uint64_t key = binding_key(scope, name, is_range);
    return TABLE_FIND(parser->bindings, key);
}

static void bind_in(struct parser *parser, int scope, struct token name, struct binding meaning) {
    struct binding *binding = find_in(parser, scope, name, meaning.count);
    if (!binding) {
        binding = NEW(struct binding);
        binding->key = binding_key(scope, name, meaning.count);
        TABLE_ADD(parser->bindings, key, binding);
    }
    binding->kind = meaning.kind;
    binding->index = meaning.index;
    binding->count = meaning.count;
}

static void bind(struct parser *parser, struct token name, enum operand_kind kind, size_t index) {
    bind_in(parser, parser->scopes[parser->depth], name, (struct binding){.kind = kind, .index = (uint32_t)index});
}

static void resolve(struct parser *parser, struct token name, struct ptx_operand *operand) {
    struct token prefix = name;
    uint64_t number = 0;
    for (uint64_t scale = 1; prefix.length > 1 && scale < MOST_REGISTERS * 10ULL; scale *= 10, prefix.length--) {
        char last = prefix.text[prefix.length - 1];
        if (last < '0' || last > '9')
            break;
        number += scale * (uint64_t)(last - '0');
    }
    for (int depth = parser->depth; depth >= 0; depth--) {
        int scope = parser->scopes[depth];
        struct binding *binding = prefix.length < name.length ? find_in(parser, scope, prefix, true) : NULL;
        if ((binding && number < binding->count) || (binding = find_in(parser, scope, name, false))) {
            operand->kind = binding->kind;
            operand->index = binding->index + (binding->count ? (uint32_t)number : 0);
            return;
        }
    }
    ptx_resolve_predefined(name, operand);
}

static bool skip_statement(struct parser *parser) {
    while (!lexer_accept(&parser->lexer, ';'))
        if (lexer_take(&parser->lexer).kind == TOKEN_END)
            return false;
    return true;
}

static void skip_parentheses(struct lexer *lexer) {
    for (int depth = 0; (depth || lexer->token.kind == '(') && lexer->token.kind != TOKEN_END;) {
        int kind = lexer_take(lexer).kind;
        depth += (kind == '(') - (kind == ')');
    }
}

// Reads the directives before a name: space, alignment and type.
static struct declaration parse_attributes(struct lexer *lexer) {
    struct declaration declaration = {0};
    uint64_t vector_length = 1, alignment = 0;
    bool describes_target = false; // what follows .ptr is about the memory pointed to
    while (token_is_directive(lexer->token) && !token_is(lexer->token, ".entry") && !token_is(lexer->token, ".func")) {
        struct token word = lexer_take(lexer);
        describes_target |= word.length >= 4 && memcmp(word.text, ".ptr", 4) == 0;
        if (token_number(lexer->token, &alignment)) {
            lexer_take(lexer);
            declaration.alignment = describes_target ? declaration.alignment : alignment;
        } else if (token_is(word, ".attribute")) {
            skip_parentheses(lexer);
        } else if (word.length >= 4 && memcmp(word.text, ".reg", 4) == 0) {
            declaration.is_register = true;
            declaration.bits = ptx_type_named((struct token){.text = word.text + 4, .length = word.length - 4}).bits;
        } else if (ptx_type_named(word).bits) {
            declaration.bits = ptx_type_named(word).bits;
        } else if (ptx_vector_length(word)) {
            vector_length = ptx_vector_length(word);
        } else if (!declaration.space) {
            declaration.space = ptx_space_named(word);
        }
    }
    declaration.size = vector_length * declaration.bits / 8;
    if (declaration.alignment < declaration.size)
        declaration.alignment = declaration.size;
    declaration.alignment += !declaration.alignment;
    return declaration;
}

static bool parse_declarator(struct lexer *lexer, struct declaration *declaration) {
    declaration->name = lexer_take(lexer);
    if (lexer_accept(lexer, '<') &&
        (!token_number(lexer_take(lexer), &declaration->range) || !lexer_accept(lexer, '>')))
        return false;
    while (lexer_accept(lexer, '[')) {
        uint64_t count = 0;
        if (token_number(lexer->token, &count))
            lexer_take(lexer);
        if (!lexer_accept(lexer, ']') || __builtin_mul_overflow(declaration->size, count, &declaration->size))
            return false;
    }
    return token_is_name(declaration->name);
}

static bool declare_registers(struct parser *parser, const struct declaration *declaration) {
    struct ptx_function *function = parser->function;
    uint64_t count = declaration->range ? declaration->range : 1;
    if (!function || count > MOST_REGISTERS - parser->register_count)
        return false;
    parser->register_count += count;
    bind_in(parser, parser->scopes[parser->depth], declaration->name,
            (struct binding){.kind = OPERAND_REGISTER,
                             .index = (uint32_t)function->register_bits.count,
                             .count = (uint32_t)declaration->range});
    while (count--)
        ARRAY_PUSH(function->register_bits, declaration->bits && declaration->bits < 64 ? declaration->bits : 64);
    return true;
}

// Puts the declaration at its alignment after `*end` bytes.
static bool place(const struct declaration *declaration, uint32_t *end, uint32_t *offset) {
    uint64_t alignment = declaration->alignment;
    if ((alignment & (alignment - 1)) || alignment > LARGEST_FRAME || declaration->size > LARGEST_FRAME)
        return false;
    *offset = (uint32_t)((*end + alignment - 1) / alignment * alignment);
    *end = *offset + (uint32_t)declaration->size;
    return *end <= LARGEST_FRAME;
}

static bool declare(struct parser *parser, const struct declaration *declaration) {
    struct token name = declaration->name;
    uint32_t offset;
    if (declaration->is_register)
        return declare_registers(parser, declaration);
    if (declaration->space == SPACE_SHARED) {
        bind(parser, name, OPERAND_SHARED, 0);
    } else if (declaration->space == SPACE_GLOBAL || declaration->space == SPACE_CONSTANT) {
        bind(parser, name, OPERAND_VARIABLE, parser->program->variables.count);
        ARRAY_PUSH(parser->program->variables,
                   (struct ptx_variable){alloc_format("%.*s", (int)name.length, name.text), .size = declaration->size});
    } else if (declaration->space) {
        if (!parser->function || !place(declaration, &parser->function->frame_size, &offset))
            return false;
        bind(parser, name, OPERAND_FRAME, offset);
    }
    return true;
}

static void parse_string_literal(struct lexer *lexer, struct ptx_variable *variable) {
    struct text text = {0};
    uint64_t byte;
    if (!starts_with(variable->name, PTX_STRING_LITERAL) || !lexer_accept(lexer, '=') || !lexer_accept(lexer, '{'))
        return;
    for (; token_number(lexer->token, &byte); lexer_take(lexer), lexer_accept(lexer, ','))
        text_add_bytes(&text, &(char){(char)byte}, 1);
    lexer_accept(lexer, '}');
    variable->text = text.chars;
}

static bool parse_variables(struct parser *parser, struct declaration attributes) {
    if (!attributes.is_register && !attributes.space)
        return skip_statement(parser);
    do {
        struct declaration declaration = attributes;
        if (!parse_declarator(&parser->lexer, &declaration) || !declare(parser, &declaration))
            return false;
        if (declaration.space == SPACE_GLOBAL && !declaration.is_register)
            parse_string_literal(&parser->lexer,
                                 &parser->program->variables.items[parser->program->variables.count - 1]);
    } while (lexer_accept(&parser->lexer, ','));
    return skip_statement(parser);
}

static bool parse_parameters(struct parser *parser, bool are_results) {
    struct ptx_function *function = parser->function;
    uint32_t end = 0;
    if (!lexer_accept(&parser->lexer, '(') || lexer_accept(&parser->lexer, ')'))
        return true;
    do {
        struct declaration declaration = parse_attributes(&parser->lexer);
        struct ptx_parameter parameter = {.is_result = are_results,
                                          .in_register = declaration.is_register,
                                          .register_index = (uint32_t)function->register_bits.count};
        if (!parse_declarator(&parser->lexer, &declaration) || !place(&declaration, &end, &parameter.offset))
            return false;
        parameter.size = (uint32_t)declaration.size;
        parameter.alignment = (uint32_t)declaration.alignment;
        if (!declaration.is_register)
            bind(parser, declaration.name, OPERAND_PARAMETER, function->parameters.count);
        else if (!declare_registers(parser, &declaration))
            return false;
        ARRAY_PUSH(function->parameters, parameter);
    } while (lexer_accept(&parser->lexer, ','));
    return lexer_accept(&parser->lexer, ')');
}

static bool take_signed_number(struct lexer *lexer, uint64_t *number) {
    bool negative = lexer_accept(lexer, '-');
    if (!token_number(lexer_take(lexer), number))
        return false;
    *number = negative ? -*number : *number;
    return true;
}

// A name or number, perhaps with an offset. Any richer expression has no value for us.
static void parse_term(struct parser *parser, struct ptx_operand *operand) {
    struct lexer *lexer = &parser->lexer;
    operand->is_negated = lexer_accept(lexer, '!');
    if (token_is_name(lexer->token))
        resolve(parser, lexer_take(lexer), operand);
    else if (take_signed_number(lexer, &operand->number))
        operand->kind = OPERAND_NUMBER;
    uint64_t offset = 0;
    while ((lexer_accept(lexer, '+') || lexer->token.kind == '-') && take_signed_number(lexer, &offset))
        operand->number += offset;
    while (lexer->token.kind != TOKEN_END && (lexer->token.kind > TOKEN_END || !strchr(",;|]})", lexer->token.kind))) {
        lexer_take(lexer);
        operand->kind = OPERAND_OTHER;
    }
}

static bool parse_operands(struct parser *parser, struct ptx_instruction *instruction) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_function *function = parser->function;
    const struct ptx_opcode *opcode = instruction->opcode;
    struct ptx_operand group = {0};
    for (int depth = 0; !lexer_accept(lexer, ';');) {
        int kind = lexer->token.kind;
        if (kind == TOKEN_END || depth < 0 || group.position == MOST_POSITIONS ||
            instruction->operand_count > MOST_OPERANDS)
            return false;
        if (kind < TOKEN_END && strchr("[{(]}),|", kind)) {
            lexer_take(lexer);
            depth += (kind == '[' || kind == '{' || kind == '(') - (kind == ']' || kind == '}' || kind == ')');
            group.is_address |= kind == '[';
            group.is_listed |= kind == '(';
            if (kind == ',' && !depth && opcode)
                group = (struct ptx_operand){.position = group.position + 1};
            continue;
        }
        struct ptx_operand operand = group;
        if (!opcode || opcode->control == CONTROL_BRANCH)
            ARRAY_PUSH(parser->label_uses, (struct label_use){lexer_take(lexer), (uint32_t)function->operands.count});
        else
            parse_term(parser, &operand);
        operand.is_written = opcode && opcode->writes_first_operand && !operand.position && !operand.is_address &&
                             (operand.is_listed || !ptx_opcode_is(opcode, "call"));
        ARRAY_PUSH(function->operands, operand);
        instruction->operand_count++;
    }
    return true;
}

static struct ptx_opcode *opcode_named(struct parser *parser, struct token word) {
    struct binding *known = find_in(parser, OPCODE_SCOPE, word, false);
    if (known)
        return parser->program->opcodes.items[known->index];
    struct ptx_opcode parsed = ptx_opcode_parse(word), *opcode = alloc_copy(&parsed, sizeof parsed);
    bind_in(parser, OPCODE_SCOPE, word, (struct binding){.index = (uint32_t)parser->program->opcodes.count});
    ARRAY_PUSH(parser->program->opcodes, opcode);
    return opcode;
}

static bool parse_instruction(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_function *function = parser->function;
    struct ptx_instruction instruction = {.first_operand = (uint32_t)function->operands.count,
                                          .line = parser->lines.current};
    if (lexer_accept(lexer, '@')) {
        instruction.guard.is_negated = lexer_accept(lexer, '!');
        resolve(parser, lexer_take(lexer), &instruction.guard);
        if (instruction.guard.kind != OPERAND_REGISTER)
            return false;
    }
    struct token word = lexer_take(lexer);
    if (!token_is_name(word))
        return false;
    if (!lexer_accept(lexer, ':')) {
        instruction.opcode = opcode_named(parser, word);
    } else if (token_is(lexer->token, ".branchtargets")) {
        lexer_take(lexer);
        bind(parser, word, OPERAND_TARGETS, function->instructions.count);
    } else if (token_is(lexer->token, ".callprototype") || token_is(lexer->token, ".calltargets")) {
        return skip_statement(parser);
    } else {
        bind(parser, word, OPERAND_LABEL, function->instructions.count);
        return true;
    }
    if (!parse_operands(parser, &instruction))
        return false;
    instruction.unused_bytes = parser->unused_bytes;
    parser->unused_bytes = 0;
    ARRAY_PUSH(function->instructions, instruction);
    return true;
}

static void resolve_labels(struct parser *parser, size_t first_use) {
    for (size_t i = first_use; i < parser->label_uses.count;) {
        struct label_use use = parser->label_uses.items[i];
        struct binding *label = find_in(parser, parser->scopes[parser->depth], use.name, false);
        if (label && label->kind == OPERAND_LABEL) {
            parser->function->operands.items[use.operand].kind = OPERAND_LABEL;
            parser->function->operands.items[use.operand].index = label->index;
            ARRAY_SWAP_OUT(parser->label_uses, i);
        } else {
            i++;
        }
    }
}

static bool open_scope(struct parser *parser) {
    if (parser->depth + 1 == DEEPEST_SCOPE)
        return false;
    parser->scopes[++parser->depth] = ++parser->scope_count;
    return true;
}

// Reads up to the closing brace, and closes the scope.
static bool parse_block(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    size_t first_use = parser->label_uses.count;
    for (bool sound = true; !lexer_accept(lexer, '}');) {
        if (lexer_accept(lexer, '{')) {
            sound = open_scope(parser) && parse_block(parser);
        } else if (token_is(lexer->token, ".loc")) {
            lexer_take(lexer);
            line_reader_take(&parser->lines, lexer);
        } else if (token_is(lexer->token, ".pragma")) {
            lexer_take(lexer);
            parser->unused_bytes = ptx_unused_bytes(lexer->token);
            sound = skip_statement(parser);
        } else if (token_is_directive(lexer->token)) {
            sound = parse_variables(parser, parse_attributes(lexer));
        } else if (!lexer_accept(lexer, ';')) {
            sound = parse_instruction(parser);
        }
        if (!sound)
            return false;
    }
    resolve_labels(parser, first_use);
    parser->depth--;
    return true;
}

static void function_clear(struct ptx_function *function) {
    free(function->name);
    ARRAY_FREE(function->parameters);
    ARRAY_FREE(function->register_bits);
    ARRAY_FREE(function->instructions);
    ARRAY_FREE(function->operands);
}

static struct ptx_function *function_named(struct parser *parser, struct token name) {
    struct binding *known = find_in(parser, MODULE_SCOPE, name, false);
    if (known && known->kind == OPERAND_FUNCTION)
        return parser->program->functions.items[known->index];
    struct ptx_function *function = NEW(struct ptx_function);
    bind_in(parser, MODULE_SCOPE, name,
            (struct binding){.kind = OPERAND_FUNCTION, .index = (uint32_t)parser->program->functions.count});
    ARRAY_PUSH(parser->program->functions, function);
    return function;
}

static bool parse_body(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    while (!lexer_accept(lexer, '{')) {
        struct token token = lexer_take(lexer);
        if (token.kind == ';' || token.kind == TOKEN_END) {
            parser->depth--;
            return token.kind == ';';
        }
        if (token_is(token, ".pragma"))
            skip_statement(parser);
        else
            ptx_read_shape(token, lexer, &parser->function->shape);
    }
    parser->function->is_defined = true;
    parser->lines.current = (struct source_line){0};
    return parse_block(parser) && !parser->label_uses.count;
}

// Those below `first_local` are parameters and results, which a caller may read.
static void mark_unread_registers(struct ptx_function *function, size_t first_local) {
    bool *is_read = alloc_zeroed(function->register_bits.count * sizeof *is_read);
    ARRAY_EACH (operand, function->operands)
        if (operand->kind == OPERAND_REGISTER && !operand->is_written)
            is_read[operand->index] = true;
    ARRAY_EACH (operand, function->operands)
        operand->is_unread =
            operand->kind == OPERAND_REGISTER && operand->index >= first_local && !is_read[operand->index];
    free(is_read);
}

static bool parse_function(struct parser *parser) {
    struct ptx_function parsed = {.is_kernel = token_is(lexer_take(&parser->lexer), ".entry")};
    parser->function = &parsed;
    parse_attributes(&parser->lexer);
    bool sound = open_scope(parser) && parse_parameters(parser, true) && token_is_name(parser->lexer.token);
    if (sound) {
        struct token name = lexer_take(&parser->lexer);
        struct ptx_function *function = function_named(parser, name);
        parsed.name = alloc_format("%.*s", (int)name.length, name.text);
        sound = parse_parameters(parser, false);
        size_t first_local = parsed.register_bits.count;
        sound = sound && parse_body(parser);
        mark_unread_registers(&parsed, first_local);
        if (!function->is_defined) {
            function_clear(function);
            *function = parsed;
            parsed = (struct ptx_function){0};
        }
    }
    function_clear(&parsed);
    parser->function = NULL;
    return sound;
}

static bool parse_top_level(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct token first = lexer->token;
    if (token_is(first, ".version") || token_is(first, ".target") || token_is(first, ".address_size") ||
        token_is(first, ".file")) {
        do
            lexer_take(lexer);
        while (!lexer->token.starts_line && !token_is_directive(lexer->token));
        return true;
    }
    if (token_is(first, ".section")) {
        while (lexer->token.kind != '{' && lexer->token.kind != TOKEN_END)
            lexer_take(lexer);
        return lexer_skip_block(lexer) != NULL;
    }
    struct declaration attributes = parse_attributes(lexer);
    if (token_is(lexer->token, ".entry") || token_is(lexer->token, ".func"))
        return parse_function(parser);
    return token_is_directive(first) && parse_variables(parser, attributes);
}

bool ptx_parse(const char *text, size_t size, struct ptx_program *program) {
    *program = (struct ptx_program){0};
    source_files_read(&program->files, text, size);
    struct parser parser = {.lexer = lexer_start(text, size), .program = program, .lines.files = &program->files};
    bool sound = true;
    while (sound && parser.lexer.token.kind != TOKEN_END)
        sound = parse_top_level(&parser);
    TABLE_FREE(parser.bindings, free);
    ARRAY_FREE(parser.label_uses);
    line_reader_free(&parser.lines);
    return sound;
}

void ptx_program_free(struct ptx_program *program) {
    ARRAY_EACH (function, program->functions) {
        function_clear(*function);
        free(*function);
    }
    ARRAY_EACH (variable, program->variables) {
        free(variable->name);
        free(variable->text);
    }
    ARRAY_EACH (opcode, program->opcodes) {
        ptx_opcode_free(*opcode);
        free(*opcode);
    }
    ARRAY_FREE(program->functions);
    ARRAY_FREE(program->variables);
    ARRAY_FREE(program->opcodes);
    source_files_free(&program->files);
}
