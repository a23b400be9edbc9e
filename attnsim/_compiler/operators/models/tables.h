// Written by `python -m attnsim._compiler.operators.tables`.
#pragma once

#include <stdint.h>

typedef unsigned __int128 Wide;
#define WIDE(high, low) ((Wide)(high) << 64 | (low))

// 1152 fraction bits, the least significant word first
static const uint64_t two_over_pi[] = {
    0x6bfb5fb11f8d5d08, 0x3d0739f78a5292ea, 0x7527bac7ebe5f17b, 0x4f463f669e5fea2d,
    0x6d367ecf27cb09b7, 0xef2f118b5a0a6d1f, 0x1ff897ffde05980f, 0x9c845f8bbdf9283b,
    0x3991d639835339f4, 0xe99c7026b45f7e41, 0xe88235f52ebb4484, 0xfe1deb1cb129a73e,
    0x06492eea09d1921c, 0xb7246e3a424dd2e0, 0xfe5163abdebbc561, 0xdb6295993c439041,
    0xfc2757d1f534ddc0, 0xa2f9836e4e441529
};

// 1024 / (1 + i / 64), rounded
static const uint16_t inverse_step[] = {
    1024, 1008, 993, 978, 964, 950, 936, 923, 910, 898, 886, 874, 862, 851, 840, 830, 819, 809, 799,
    790, 780, 771, 762, 753, 745, 736, 728, 720, 712, 705, 697, 690, 683, 676, 669, 662, 655, 649,
    643, 636, 630, 624, 618, 612, 607, 601, 596, 590, 585, 580, 575, 570, 565, 560, 555, 551, 546,
    542, 537, 533, 529, 524, 520, 516
};

// 2^(i / 64), with 79 fraction bits
static const Wide exp2_step[] = {
    WIDE(0x8000,0x0000000000000000), WIDE(0x8164,0xd1f3bc0307737be5),
    WIDE(0x82cd,0x8698ac2ba1d73e2a), WIDE(0x843a,0x28c3acde40461af9),
    WIDE(0x85aa,0xc367cc487b14c5c9), WIDE(0x871f,0x61969e8d10103a17),
    WIDE(0x8898,0x0e8092da85275df8), WIDE(0x8a14,0xd575496efd9a080c),
    WIDE(0x8b95,0xc1e3ea8bd6e6fbe4), WIDE(0x8d1a,0xdf5b7e5ba9e5b4c7),
    WIDE(0x8ea4,0x398b45cd53c02dc0), WIDE(0x9031,0xdc431466b1dc7758),
    WIDE(0x91c3,0xd373ab11c3360fd6), WIDE(0x935a,0x2b2f13e6e92bd339),
    WIDE(0x94f4,0xefa8fef709612e8a), WIDE(0x9694,0x2d3720185a0048ea),
    WIDE(0x9837,0xf0518db8a96f46ad), WIDE(0x99e0,0x459320b7fa64e430),
    WIDE(0x9b8d,0x39b9d54e5538a2a8), WIDE(0x9d3e,0xd9a72cffb750de49),
    WIDE(0x9ef5,0x326091a111ada091), WIDE(0xa0b0,0x510fb9714fc2192d),
    WIDE(0xa270,0x43030c4968189b7a), WIDE(0xa435,0x15ae09e6809e0d1d),
    WIDE(0xa5fe,0xd6a9b15138ea1cbd), WIDE(0xa7cd,0x93b4e96535699ec5),
    WIDE(0xa9a1,0x5ab4ea7c0ef8541e), WIDE(0xab7a,0x39b5a93ed3376580),
    WIDE(0xad58,0x3eea42a14ac64980), WIDE(0xaf3b,0x78ad690a4374df26),
    WIDE(0xb123,0xf581d2ac258f87d0), WIDE(0xb311,0xc412a91124893ecf),
    WIDE(0xb504,0xf333f9de6484597d), WIDE(0xb6fd,0x91e328d177910716),
    WIDE(0xb8fb,0xaf4762fb9ee91b87), WIDE(0xbaff,0x5ab2133e45fb74d5),
    WIDE(0xbd08,0xa39f580c36bea881), WIDE(0xbf17,0x99b67a731082e815),
    WIDE(0xc12c,0x4cca667094567c45), WIDE(0xc346,0xccda2497640720ec),
    WIDE(0xc567,0x2a115506dadd3e2a), WIDE(0xc78d,0x74c8abb9b15cc13a),
    WIDE(0xc9b9,0xbd866e2f27a280e1), WIDE(0xcbec,0x14fef2727c5cf490),
    WIDE(0xce24,0x8c151f8480e3e235), WIDE(0xd063,0x33daef2b2594d6d4),
    WIDE(0xd2a8,0x1d91f12ae45a1224), WIDE(0xd4f3,0x5aabcfedfa1f5921),
    WIDE(0xd744,0xfccad69d6af439a6), WIDE(0xd99d,0x15c278afd7b5fe87),
    WIDE(0xdbfb,0xb797daf237553d84), WIDE(0xde60,0xf4825e0e9123dd07),
    WIDE(0xe0cc,0xdeec2a94e1110658), WIDE(0xe33f,0x8972be8a5a5109bf),
    WIDE(0xe5b9,0x06e77c8348a81e5e), WIDE(0xe839,0x6a503c4bdc687917),
    WIDE(0xeac0,0xc6e7dd24392ed02d), WIDE(0xed4f,0x301ed9942b84600d),
    WIDE(0xefe4,0xb99bdcdaf5cb4656), WIDE(0xf281,0x773c59ffb139e898),
    WIDE(0xf525,0x7d152486cc2c7b9d), WIDE(0xf7d0,0xdf730ad13bb8fe90),
    WIDE(0xfa83,0xb2db722a033a7c25), WIDE(0xfd3e,0x0c0cf486c174853f)
};

// -log2(inverse_step(i) / 1024), with 79 fraction bits
static const Wide log2_step[] = {
    WIDE(0x0000,0x0000000000000000), WIDE(0x02e8,0x7dd0c3e6aac6ca90),
    WIDE(0x05ad,0x438a5ebf3381691a), WIDE(0x087c,0xd31a331d6e65eb08),
    WIDE(0x0b26,0x71360338ab5a1f21), WIDE(0x0dda,0x0817c929c9e33276),
    WIDE(0x1097,0xe38ce606492ba487), WIDE(0x132d,0x13e4692eb6abf2a0),
    WIDE(0x15cb,0xa53a0762ed351cd6), WIDE(0x183f,0x304cdc5aa6b8ccbc),
    WIDE(0x1abb,0x2ca9ec747262ce19), WIDE(0x1d3f,0xd543a4ad5c7a4dc9),
    WIDE(0x1fcd,0x677e5ac81cdbb976), WIDE(0x222c,0x8dcef228d2ae1583),
    WIDE(0x2493,0x9a56279ad89a083e), WIDE(0x26c9,0xc4a23990419e103b),
    WIDE(0x2940,0x7b97a5c37b920f23), WIDE(0x2b85,0x412d426bb8699844),
    WIDE(0x2dd1,0x400844363d32c587), WIDE(0x2fe8,0xc5cb1c2d10504b41),
    WIDE(0x3243,0x001249ba76fee235), WIDE(0x3467,0xa4bf963f5875d92c),
    WIDE(0x3692,0xba9d230beea5e5cb), WIDE(0x38c4,0x68db943bfb43a9b0),
    WIDE(0x3abd,0x589a8c7afbc28b3a), WIDE(0x3cfb,0xebfca715669df6a2),
    WIDE(0x3f00,0x95d1a19a0331af2e), WIDE(0x410a,0xf52e69f26263cd9c),
    WIDE(0x431b,0x2abc31565be75cc3), WIDE(0x44ee,0x3dd1109d6ea4c953),
    WIDE(0x4709,0xc0e7615cb8127f32), WIDE(0x48e6,0xee480ef30cd19445),
    WIDE(0x4ac8,0xf946ce71ec0cc510), WIDE(0x4caf,0xfb8dc3b9a1968925),
    WIDE(0x4e9c,0x0f943e937cb5da2d), WIDE(0x508d,0x50a75caa77513920),
    WIDE(0x5283,0xdaf320fbe5480d56), WIDE(0x5436,0xe5b413aa8d35dc56),
    WIDE(0x55ed,0xfae00e3ebcd9b730), WIDE(0x57f3,0x7389c9f76d149a19),
    WIDE(0x59b3,0x8d3929af94ca3838), WIDE(0x5b77,0xf0a9e3f18cfb748d),
    WIDE(0x5d40,0xb31289ee014d038f), WIDE(0x5f0d,0xea489f9fed21f9cb),
    WIDE(0x6091,0xba9a9801aaa72ba2), WIDE(0x6267,0x582759fa59400006),
    WIDE(0x63f2,0x493226b211bf1d92), WIDE(0x65d0,0x9cdcdf479535c77a),
    WIDE(0x6762,0xf2f54bcf332f122f), WIDE(0x68f8,0xbd2b10fd80d63fe3),
    WIDE(0x6a92,0x0acd72a73aa4d1f2), WIDE(0x6c2e,0xeb9265759c0ff4c8),
    WIDE(0x6dcf,0x6f9a2d686ec18773), WIDE(0x6f73,0xa77325861c69d843),
    WIDE(0x711b,0xa41db2f11243bc83), WIDE(0x7271,0x9709a8cc8caf2961),
    WIDE(0x7420,0x88b4a3aebf61df28), WIDE(0x757c,0x23e4fe6224958696),
    WIDE(0x7732,0x45fcb0507b35f3f7), WIDE(0x7893,0xba2ba7c3141c29ee),
    WIDE(0x79f7,0xd7f94e2acd3bed45), WIDE(0x7bb8,0xcb8abb32fb449fae),
    WIDE(0x7d23,0x0d2f47a5baceb23b), WIDE(0x7e90,0x1af4910f7ae8071c)
};

// 2^x in powers of x, with 79 fraction bits
static const Wide exp2_term[] = {
    WIDE(0x8000,0x0000000000000000), WIDE(0x58b9,0x0bfbe8e7bcd5e4f1),
    WIDE(0x1ebf,0xbdff82c58ea86f16), WIDE(0x071a,0xc235c1282fe2cce9),
    WIDE(0x013b,0x2ab6fba4e7729ccb), WIDE(0x002b,0xb0ffcf14ce6220e2),
    WIDE(0x0005,0x0c244be1b1e1dbd2), WIDE(0x0000,0x7ff2ff1622c31a1a),
    WIDE(0x0000,0x0b160111d2e411fe), WIDE(0x0000,0x00da929e9caf3e1e)
};

// log2(1 + x) / x in powers of -x, with 79 fraction bits
static const Wide log2_term[] = {
    WIDE(0xb8aa,0x3b295c17f0bbbe87), WIDE(0x5c55,0x1d94ae0bf85ddf43),
    WIDE(0x3d8e,0x13b87407fae93f82), WIDE(0x2e2a,0x8eca5705fc2eefa1),
    WIDE(0x24ee,0xd8a1df37fcf2594e), WIDE(0x1ec7,0x09dc3a03fd749fc1),
    WIDE(0x1a61,0x762a7aded93f645c), WIDE(0x1715,0x47652b82fe1777d0),
    WIDE(0x1484,0xb13d7c02a8f86a80), WIDE(0x1277,0x6c50ef9bfe792ca7)
};

// sin(x pi / 2) / x in powers of -x^2, with 79 fraction bits
static const Wide sin_term[] = {
    WIDE(0xc90f,0xdaa22168c234c4c6), WIDE(0x52ae,0xf39896f94afaaee3),
    WIDE(0x0a33,0x5e33bad570e923f3), WIDE(0x0099,0x69667315ec2df32f),
    WIDE(0x0005,0x41e0d21fb9e06e41), WIDE(0x0000,0x1e3074fde8871f62),
    WIDE(0x0000,0x007a3d0d3406358c), WIDE(0x0000,0x00016fadb9f15574),
    WIDE(0x0000,0x00000355d8655f26), WIDE(0x0000,0x0000000629010847)
};

// cos(x pi / 2) in powers of -x^2, with 79 fraction bits
static const Wide cos_term[] = {
    WIDE(0x8000,0x0000000000000000), WIDE(0x9de9,0xe64df22ef2d256e2),
    WIDE(0x2078,0x3e1036b58766a660), WIDE(0x02ab,0xa78fc797ff3f8a9f),
    WIDE(0x001e,0x1f506891babaf464), WIDE(0x0000,0xd368f95102545d4d),
    WIDE(0x0000,0x03f3a7146ec79851), WIDE(0x0000,0x000db7127a258947),
    WIDE(0x0000,0x00002418c585e5af), WIDE(0x0000,0x0000004a831646be)
};
