// Listings written by hand: what is not known must never lead to a claim. It needs no nvdisasm.
#include "support/random.h"
#include "unit/kernels/built.h"
#include "unit/kernels/listings.h"

// R2 is the first pointer's element for the thread, R4 the second pointer, and P0 true below thread 8.
#define START                                                                      \
    "S2R R0, SR_TID.X ;\nLDC.64 R2, c[0x0][0x210] ;\nLDC.64 R4, c[0x0][0x218] ;\n" \
    "IMAD.WIDE R2, R0, 0x4, R2 ;\nISETP.LT.AND P0, PT, R0, 0x8, PT ;\nLDG.E R6, desc[UR4][R4.64] ;\n"
#define STORE "STG.E desc[UR4][R2.64], R0 ;\nEXIT ;"
#define ELECT "VOTEU.ANY UR6, UPT, PT ;\nUFLO.U32 UR6, UR6 ;\nISETP.EQ.U32.AND P1, PT, R0, UR6, PT ;\n"
#define COUNT "@P1 REDG.E.ADD.STRONG.GPU desc[UR4][R4.64], R0 ;\nEXIT ;"
#define READ "read p1+0:4; "
#define NOT_KNOWN READ "unknown: an instruction that is not known"

static const struct {
    const char *lines, *footprint;
} LISTINGS[] = {
    {STORE, READ "write p0+0:128"},
    // A predicate as an operand is a second guard.
    {"@!PT EXIT P0 ;\n" STORE, READ "write p0+0:128"},
    {"EXIT P0 ;\n" STORE, READ "write p0+32:96"},
    {"BRA !P0, 0x80 ;\n" STORE, READ "write p0+0:32"},
    {"LDG.E.64 R8, desc[UR4][R2.64], P0 ;\nEXIT ;", READ "read p0+0:36"},
    {"LDG.E.ENL2.256 R8, R12, desc[UR4][R4.64+0x20] ;\nLDG.E.ENL2.256 RZ, R0, desc[UR4][R4.64+0x80], 0xf ;\n" STORE,
     "read p1+0:4; read p1+32:32; read? p1+128:32; unknown: a pointer loaded from memory"},
    // Unknown instructions, modifiers and operands.
    {"FROB R9, R0 ;\n" STORE, NOT_KNOWN},
    {"@P0 FROB ;\n" STORE, NOT_KNOWN},
    {"STG.E.WIDER desc[UR4][R2.64], R0 ;\nEXIT ;", NOT_KNOWN},
    {"STG.E desc[UR4][R2.64], R0, 0x3 ;\nEXIT ;", NOT_KNOWN},
    {"STG.E desc[UR4][R2.64*R0], R0 ;\nEXIT ;", NOT_KNOWN},
    {"FADD R9, R0, cx[UR4][0x0] ;\n" STORE, NOT_KNOWN},
    {"EXIT R0 ;\n" STORE, NOT_KNOWN},
    {"BRA.SIDEWAYS 0x70 ;\n" STORE, NOT_KNOWN},
    {"BRA 0x7000 ;\n" STORE, NOT_KNOWN},
    {"NOP ;", NOT_KNOWN},
    // Known ones that are not computed spoil all that they write.
    {"IADD3.SAT R2, R2, 0x4, RZ ;\n" STORE, READ "write~ p0+0"},
    {"LDSM.16.M88.4 R0, [R7] ;\n" STORE, READ "unknown: a pointer loaded from memory"},
    {"HMMA.16816.F32 R0, R8, R12, RZ ;\n" STORE, READ "unknown: a pointer loaded from memory"},
    {"LDSM.8.MT1616.2 R0, [R7] ;\n" STORE, READ "unknown: a pointer loaded from memory"},
    {"MOV.64 R30, R2 ;\nHGMMA.SP.64x16x32.F32 R24, R8, R12, R24 ;\nMOV.64 R2, R30 ;\n" STORE,
     READ "unknown: a pointer loaded from memory"},
    {"DADD R2, R8, R8 ;\n" STORE, READ "unknown: a pointer loaded from memory"},
    {"F2F.F32.F64 R1, R8 ;\n" STORE, READ "write p0+0:128"},
    {"FCHK P0, R6, R6 ;\n@P0 " STORE, READ "write? p0+0:128"},
    // What data decides is never sure, and what follows its paths' meeting is.
    {"ISETP.EQ.AND P1, PT, R6, RZ, PT ;\n@P1 EXIT ;\n" STORE, READ "write? p0+0:128"},
    {"ISETP.EQ.AND P1, PT, R6, RZ, PT ;\n@P1 BRA 0x90 ;\nSTG.E desc[UR4][R4.64+0x4], R0 ;\n" STORE,
     READ "write? p1+4:4; write p0+0:128"},
    {"ISETP.EQ.AND P1, PT, R6, RZ, PT ;\n@P1 IADD3 R2, R2, 0x400, RZ ;\n" STORE, READ "write~ p0+0"},
    {"ISETP.EQ.AND P1, PT, R6, RZ, PT ;\n@P1 MOV.64 R2, R4 ;\n" STORE, READ "write~ p0+0; write~ p1+0"},
    // Each guard's threads get their own value.
    {"@P0 MOV R8, 0x10 ;\n@!P0 MOV R8, 0x20 ;\nIMAD.WIDE R2, R8, 0x1, R4 ;\n" STORE, READ "write p1+16:4 2*16"},
    // The leading lane's update is sure only if any lane's would be the same.
    {ELECT COUNT, READ "atomic p1+0:4"},
    {"BREV R8, R0 ;\nSHF.R.U32.HI R8, RZ, 0x1b, R8 ;\nIMAD.WIDE R4, R8, 0x4, R4 ;\n" ELECT COUNT,
     READ "atomic? p1+0:128"},
    // Constants as pairs of halves: 0x0003 and 0x3e01.
    {"HFMA2.MMA R8, -RZ, RZ, 1.78813934326171875e-07, 1.5009765625 ;\nIMAD.WIDE R2, R8, 0x1, R2 ;\n" STORE,
     READ "write p0+212481:128"},
    // A loaded pointer, plus the distance between two others less one.
    {"LOP3.LUT R8, RZ, R4, RZ, 0x33, !PT ;\nLOP3.LUT R9, RZ, R5, RZ, 0x33, !PT ;\nIADD3 R2, P1, P2, R2, R8, R6 "
     ";\nIADD3.X R3, R3, R9, R6, P1, P2 ;\n" STORE,
     READ "write~ p0+0; write~ p1+0; unknown: a pointer loaded from memory"},
    // -0 carries, as ~0 + 1 does.
    {"IADD3 R2, P1, R4, -RZ, RZ ;\nIADD3.X R3, R5, ~RZ, RZ, P1, !PT ;\n" STORE, READ "write p1+0:4"},
    {"LDC.64 R8, c[0x4][0x8] ;\n@P0 CALL.ABS.NOINC R8 ;\n" STORE, READ "write p0+0:128"},
    {"LDC.64 R8, c[0x4][0x10] ;\nCALL.ABS.NOINC R8 ;\n" STORE, READ "unknown: a call of code that is not seen"},
    {"FFMA R8, R6, c[0x3][0x8], R6 ;\nLDC.64 R2, c[0x4][0x0] ;\n" STORE, READ "read constant+8:4; write variable+0:4"},
    // What is loaded in vain is not sure to be read.
    {"LDG.E.128 R8, desc[UR4][R4.64+0x10] ;\nFADD R0, R8, R9 ;\n@P0 BRA 0xa0 ;\nFADD R0, R0, R10 ;\n" STORE,
     READ "read p1+16:12; write p0+0:128"},
    {"LDG.E.128 R8, desc[UR4][R4.64+0x10] ;\nFADD R0, R8, R9 ;\n@P0 BRA 0xb0 ;\n" STORE "\nFADD R0, R10, R11 ;\n" STORE,
     READ "read p1+16:16; write p0+0:128"},
    {"LDG.E.128 R8, desc[UR4][R4.64+0x10] ;\nFADD R0, R9, R10 ;\n" STORE, READ "read p1+20:8; write p0+0:128"},
    {"LDC R0, c[0x3][0x4] ;\n@P0 LDC R0, c[0x3][0x10] ;\n" STORE,
     READ "read? constant+4:4; read constant+16:4; write p0+0:128"},
    {"SEL R0, R6, c[0x3][0x4], P0 ;\n" STORE, READ "read? constant+4:4; write p0+0:128"},
    // A loop without end.
    {"IADD3 R2, R2, 0x4, RZ ;\nIMAD R0, R0, R0, R2 ;\nISETP.NE.AND P1, PT, R0, R0, PT ;\n@P1 STG.E desc[UR4][R2.64], "
     "R0 ;\nBRA 0x60 ;",
     READ "write~ p0+0"},
};

static void listings_have_their_stated_footprints(void **state) {
    struct kernel_footprint footprint = {0};
    unsigned wrong = 0;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(LISTINGS); i++) {
        char *lines = alloc_format(START "%s", LISTINGS[i].lines);
        struct sass_kernel *kernel = emulate_lines(lines, strlen(lines), &footprint);
        assert_non_null(kernel);
        char *text = footprint_text(&footprint);
        if (strcmp(text, LISTINGS[i].footprint) != 0) {
            print_error("%s\n  is     %s\n  is not %s\n", LISTINGS[i].lines, text, LISTINGS[i].footprint);
            wrong++;
        }
        sass_kernel_free(kernel);
        free(text);
        free(lines);
    }
    kernel_footprint_free(&footprint);
    assert_int_equal(wrong, 0);
}

// Each is launched twice, with this argument as the third, and must be run again only if that can matter.
static void an_argument_counts_only_if_it_decides_something(void **state) {
    static const struct {
        const char *lines;
        uint64_t third;
        bool is_free;
    } cases[] = {
        {"LDC R8, c[0x0][0x220] ;\nIMAD.WIDE R2, R8, 0x4, R2 ;\n" STORE, 41, false},
        {"LDC R8, c[0x0][0x220] ;\nIMAD.WIDE R2, R8, 0x4, R2 ;\n" STORE, 40 + (1ULL << 32), true},
        {"LDC.U8 R8, c[0x0][0x220] ;\nIMAD.WIDE R2, R8, 0x4, R2 ;\n" STORE, 40 + 256, true},
        {"LDC R8, c[0x0][0x220] ;\nSEL R8, R0, R8, PT ;\nIMAD.WIDE R2, R8, 0x4, R2 ;\n" STORE, 41, true},
        {"LDC R8, c[0x0][0x220] ;\nISETP.EQ.AND P1, PT, R8, 0x29, PT ;\n@P1 MOV.64 R2, R4 ;\n" STORE, 41, false},
        {"LDC R1, c[0x0][0x28] ;\nLDC R8, c[0x0][0x220] ;\nSTL [R1+-0x4], R8 ;\nLDL R9, [R1+-0x4] ;\nIMAD.WIDE R2, R9, "
         "0x4, R2 ;\n" STORE,
         41, false},
        {"LDC R8, c[0x0][0x220] ;\nFSETP.NEU.AND P1, PT, R8, 1, PT ;\n@P1 " STORE, 0x40000000, true},
        {"LDC R8, c[0x0][0x220] ;\nFSETP.NEU.AND P1, PT, R8, 1, PT ;\n@P1 " STORE, 0x3f800000, false},
    };
    struct kernel_footprint footprint = {0};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *lines = alloc_format(START "%s", cases[i].lines);
        struct sass_kernel *kernel = emulate_lines(lines, strlen(lines), &footprint);
        const uint64_t words[] = {FAKE_POINTER(2), FAKE_POINTER(3), cases[i].third};
        assert_int_equal(emulate_again(kernel, words, &footprint), cases[i].is_free);
        sass_kernel_free(kernel);
        free(lines);
    }
    kernel_footprint_free(&footprint);
}

static void a_pointer_may_move_unless_more_than_its_alignment_is_used(void **state) {
    static const struct {
        const char *lines;
        bool is_free;
    } cases[] = {
        {"LOP3.LUT R8, R2, R4, RZ, 0xfc, !PT ;\nLOP3.LUT P1, RZ, R8, 0x3, RZ, 0xc0, !PT ;\n@!P1 " STORE, true},
        {"ISETP.NE.AND P1, PT, R5, RZ, PT ;\n@P1 " STORE, true},
        {"LOP3.LUT R8, R3, R5, RZ, 0xfc, !PT ;\nISETP.GT.AND P1, PT, R8, 0x7f20, PT ;\n@P1 " STORE, false},
        {"ISETP.LT.AND P1, PT, R3, R5, PT ;\n@P1 " STORE, false},
        {"IADD3 R8, R2, -R4, RZ ;\nISETP.NE.AND P1, PT, R8, RZ, PT ;\n@P1 " STORE, false},
        {"LOP3.LUT P1, RZ, R2, R3, 0x3f, 0x28, !PT ;\n@P1 " STORE, false},
        {"SGXT.U32 R8, R3, 0x6 ;\nIMAD.WIDE R2, R8, 0x4, R4 ;\n" STORE, false},
        {"LOP3.LUT R2, R2, 0xfffff000, RZ, 0xc0, !PT ;\n" STORE, false},
    };
    struct kernel_footprint footprint = {0};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *lines = alloc_format(START "%s", cases[i].lines);
        struct sass_kernel *kernel = emulate_lines(lines, strlen(lines), &footprint);
        const uint64_t words[] = {FAKE_POINTER(3) + 256, LISTED_POINTER(1), 40};
        assert_int_equal(emulate_again(kernel, words, &footprint), cases[i].is_free);
        sass_kernel_free(kernel);
        free(lines);
    }
    kernel_footprint_free(&footprint);
}

static void a_pointer_that_is_read_may_be_written_by_a_bulk_copy(void **state) {
    const char *lines = START "SUST.P.2D [R8], R0 ;\nUBLKCP.G.S [UR8], [UR6], UR5 ;\nEXIT ;";
    struct kernel_footprint footprint = {0};
    struct sass_kernel *kernel = emulate_lines(lines, strlen(lines), &footprint);
    (void)state;
    assert_int_equal(footprint.opaque_arguments.count, 3);
    sass_kernel_free(kernel);
    kernel_footprint_free(&footprint);
}

static void a_listing_that_does_not_fit_the_code_is_refused(void **state) {
    const char *const listings[] = {"", "/*0000*/ EXIT ;\n", "/*0000*/ NOP ;\n/*0020*/ EXIT ;\n", "NOP ;\nEXIT ;\n",
                                    "/*0000*/ NOP ;\n/*0010*/ NOP ;\n/*0020*/ EXIT ;\n"};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        struct machine_code code = {.target = {90, 1}};
        const char *why_not = NULL;
        while (code.text.count < 2UL * INSTRUCTION_SIZE)
            ARRAY_PUSH(code.text, 0);
        assert_null(sass_kernel_create(&code, listings[i], &why_not));
        assert_non_null(why_not);
    }
}

// The fuzzer goes further; this keeps a little of that in every run.
static void damaged_listings_give_normalised_regions(void **state) {
    struct kernel_footprint footprint = {0};
    uint64_t seed = 3;
    unsigned accesses = 0;
    (void)state;
    for (int round = 0; round < 3000; round++) {
        char *lines = alloc_format(START "%s", LISTINGS[random_next(&seed) % (COUNT_OF(LISTINGS) - 1)].lines);
        size_t size = strlen(lines);
        for (int i = random_between(&seed, 1, 4); i > 0; i--)
            lines[random_next(&seed) % size] = lines[random_next(&seed) % size];
        struct sass_kernel *kernel = emulate_lines(lines, size, &footprint);
        for (size_t i = 0; kernel && i < footprint.accesses.count; i++, accesses++) {
            struct region region = footprint.accesses.items[i].region;
            if (region_normalise(&region))
                assert_memory_equal(&region, &footprint.accesses.items[i].region, sizeof region);
        }
        sass_kernel_free(kernel);
        free(lines);
    }
    kernel_footprint_free(&footprint);
    assert_true(accesses > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listings_have_their_stated_footprints),
        cmocka_unit_test(an_argument_counts_only_if_it_decides_something),
        cmocka_unit_test(a_pointer_may_move_unless_more_than_its_alignment_is_used),
        cmocka_unit_test(a_pointer_that_is_read_may_be_written_by_a_bulk_copy),
        cmocka_unit_test(a_listing_that_does_not_fit_the_code_is_refused),
        cmocka_unit_test(damaged_listings_give_normalised_regions),
    };
    return cmocka_run_group_tests_name("listings", tests, NULL, NULL) != 0;
}
