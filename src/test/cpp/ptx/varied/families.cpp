#include "instructions.hpp"

namespace cleat::varied {
namespace {

constexpr std::string_view kWideUpdate =
    "st.b64 [%cell], %a; OP %r, [%cell], %b; ld.b64 %r, [%cell];";

// To add a family, give it any digest but zero and run the test on a GPU, which prints the true
// one.
// clang-format off
constexpr Family kFamilies[] = {
    {"IntegerArithmetic", 0x1cc9d7e63905d6c8,
     "{add,sub,mul.lo,mul.hi,min,max}.{s,u}{16,32,64} {add,sub}.sat.s32 {min,max}.relu.s32 "
     "mul24.{lo,hi}.{s,u}32", "L L L"},
    {"IntegerDivision", 0x87d49ea11123e1a7, "{div,rem}.{s,u}{16,32,64}", "L L L"},
    {"IntegerSigns", 0xbcbf4b80d16e4f7f, "{abs,neg}.s{16,32,64} {not,cnot}.b{16,32,64} brev.b{32,64} not.pred", "L L"},
    {"MultiplyAdd", 0xac4a75d14ef98fb9,
     "{mad.lo,mad.hi,sad}.{s,u}{16,32,64} mad24.{lo,hi}.{s,u}32 {mad,mad24}.hi.sat.s32 "
     "{dp4a,dp2a.lo,dp2a.hi}.{s,u}32.{s,u}32", "L L L L"},
    {"WideProducts", 0x18ceec309736d9ae, "mul.wide.{s,u}{16,32}", "W L L"},
    {"WideMultiplyAdd", 0xe18b4adc144fcdd5, "mad.wide.{s,u}{16,32}", "W L L W"},
    {"Carries", 0x2b5f55d0bf06c564, "add.cc.{s,u}32", "u64 L L L",
     "OP %x, %a, %b; addc.cc.u32 %y, %c, %a; addc.u32 %x, %x, 0; mov.b64 %r, {%x, %y};"},
    {"Borrows", 0x24f1c33822644204, "sub.cc.{s,u}64", "u64 L L L",
     "OP %r, %a, %b; subc.cc.u64 %c, %c, %a; subc.u64 %r, %r, %c;"},
    {"BorrowsAsCarries", 0xaac9a77942a9fdfe, "sub.cc.u32", "u32 L L L",
     "OP %x, %a, %b; addc.cc.u32 %y, %c, %a; subc.u32 %r, %x, %y;"},
    {"CarryingProducts", 0x3cca39c64a7cafe2, "mad.{lo,hi}.cc.{s,u}32", "u64 L L L",
     "OP %x, %a, %b, %c; madc.hi.cc.u32 %y, %a, %c, %b; madc.lo.u32 %x, %x, 3, 0; mov.b64 %r, {%x, %y};"},
    {"Logic", 0xf353d20127eabd10, "{and,or,xor}.{pred,b16,b32,b64}", "L L L"},
    {"LogicTables", 0x67daaf8c5ef7c67e, "lop3.b32", "L L L L", "OP %r, %a, %b, %c, 0xca; OP %r, %r, %a, %c, 0x96;"},
    {"Shifts", 0x2df8b115df5b1b49, "shl.b{16,32,64} shr.{b,s,u}{16,32,64} szext.{wrap,clamp}.{s,u}32", "L L n"},
    {"FunnelShifts", 0x3ceb22f87f852a29, "shf.{l,r}.{wrap,clamp}.b32", "L L L n"},
    {"BitCounts", 0x204c160e1c748042, "{popc,clz}.b{32,64} bfind{,.shiftamt}.{s,u}{32,64}", "u32 L"},
    {"BitMasks", 0x392665aad03d7152, "bmsk.{wrap,clamp}.b32", "L n n"},
    {"NthSetBit", 0x4312273196ff432d, "fns.b32", "L L n n", "and.b32 %b, %b, 31; and.b32 %c, %c, 15; sub.s32 %c, %c, 8; OP %r, %a, %b, %c;"},
    {"FieldExtraction", 0x9e71c6cc94840dc1, "bfe.{s,u}{32,64}", "L L n n", "and.b32 %b, %b, 255; and.b32 %c, %c, 255; OP %r, %a, %b, %c;"},
    {"FieldInsertion", 0x7784c8f9716f9d92, "bfi.b{32,64}", "L L L n n", "and.b32 %c, %c, 255; and.b32 %d, %d, 255; OP %r, %a, %b, %c, %d;"},
    {"BytePermutations", 0x8f4fd01c58087247, "prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "L L L L"},
    {"Packing", 0xb71a35231836663, "mov.b64", "L L",
     "{ .reg .b16 h<4>; OP {h0, h1, h2, h3}, %a; mov.b32 %x, {h3, h0}; OP {_, %y}, %a; OP %r, {%y, %x}; }"},
    {"IntegerComparisons", 0x73955b31380792d1,
     "setp.{eq,ne,lt,le,gt,ge}.{s,u}{16,32,64} setp.{lo,ls,hi,hs}.u32 setp.{eq,ne}.b{32,64}", "pred L L"},
    {"FloatComparisons", 0x5d93f6dd2654f95,
     "setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f16,bf16,f32,ftz.f32,f64}", "pred L L"},
    {"CombinedComparisons", 0x1dcdc5404249a39d, "setp.lt.{and,or,xor}.{s32,f32,f16x2}", "u32 L L pred",
     "OP %p|%q, %a, %b, !%c; selp.u32 %r, 1, 0, %p; @%q add.u32 %r, %r, 2;"},
    {"ComparisonsAsNumbers", 0x18bdcaea27159add, "set.{lt,eq}.{u32,s32,f32}.{s32,u64,f32,f64} set.gtu.{f16x2,u32}.f16x2 set.ge.f16.f16", "F L L"},
    {"Selections", 0x44b59242c9233366, "selp.{b16,b32,s32,u64,f32,f64}", "L L L pred"},
    {"SelectionsBySign", 0xbf66439fd6287fe6, "slct.{u32,b64}.{s32,f32} slct.ftz.u32.f32", "F F F L"},
    {"Classes", 0x7982c6e5c0f67598, "testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64}", "pred L"},
    {"SingleArithmetic", 0x2868fcf0c1ccc507, "{add,sub,mul}{,.rn,.rz,.rm,.rp}{,.ftz}{,.sat}.f32 div.{rn,rz,rm,rp}{,.ftz}.f32", "L L L"},
    {"DoubleArithmetic", 0xb08d111791a1a882, "{add,sub,mul,div}.{rn,rz,rm,rp}.f64 {add,sub,mul}.f64", "L L L"},
    {"HalfArithmetic", 0x79bf4f65b3cec94e, "{add,sub,mul}{,.ftz,.sat}.{f16,f16x2} {add,sub,mul}.{bf16,bf16x2}", "L L L"},
    {"FusedMultiplyAdd", 0xb5552a8be42bbfbf,
     "fma.{rn,rz,rm,rp}{,.ftz,.sat}.f32 fma.{rn,rz,rm,rp}.f64 mad.rn.{f32,f64} "
     "fma.rn{,.relu}.{f16,f16x2,bf16,bf16x2} fma.rn.{ftz,sat}.f16", "L L L L"},
    {"FlushingNearTheSmallestNormal", 0xa131d6427e3d2470, "fma.{rn,rm,rp}.ftz.f32", "L L L L",
     "and.b32 %a, %a, 0x80000003; xor.b32 %a, %a, 0x3f7fffff; and.b32 %b, %b, 1; or.b32 %b, %b, 0x800000; "
     "and.b32 %c, %c, 0x80000001; OP %r, %a, %b, %c;"},
    {"RootsAndReciprocals", 0x95405bf1beb4641d, "{sqrt,rcp}.{rn,rz,rm,rp}.{f32,ftz.f32,f64}", "L L"},
    {"FloatSigns", 0x68caaaa9b6884de1, "{abs,neg}.{f16,f16x2,bf16,f32,ftz.f32,f64}", "L L"},
    {"FloatExtremes", 0xd00d94937e732caf, "{min,max}{,.NaN}.{f16,f16x2,bf16,f32} {min,max}.{ftz.f32,f64} copysign.{f32,f64}", "L L L"},
    {"IntegerConversions", 0x8a79c4b77d49cda4,
     "cvt.{s,u}{8,16,32,64}.{s,u}{8,16,32,64} cvt.sat.{s,u}{8,16}.{s,u}{32,64} cvt.sat.{s,u}32.{s,u}64 "
     "cvt.sat.{u32.s32,s32.u32,u64.s64,s64.u64,u64.s8}", "F L"},
    {"IntegersToFloats", 0xe585e1ab35786c44, "cvt.{rn,rz,rm,rp}.{f16,bf16,f32,f64}.{s,u}{16,32,64} cvt.rn.f32.{s,u}8", "F L"},
    {"FloatsToIntegers", 0x42893cbf791252d7,
     "cvt.{rni,rzi,rmi,rpi}.{s,u}{16,32,64}.{f16,f32,f64} cvt.rzi.{s,u}8.{f32,f64} cvt.{rmi,rpi,rzi}.ftz.{s,u}32.f32 "
     "cvt.rni.s32.bf16", "F L"},
    {"FloatConversions", 0xaa8c4c68bf2ef827,
     "cvt.{rn,rz,rm,rp}.{f16.f32,bf16.f32,f16.f64,bf16.f64,f32.f64,ftz.f32.f64} "
     "cvt.{f32.f16,f32.bf16,f64.f16,f64.f32,ftz.f64.f32,ftz.f32.f32} cvt.{rni,rzi,rmi,rpi}.{f16.f16,f32.f32,ftz.f32.f32,f64.f64} "
     "cvt.sat.{f32.f32,f64.f64} cvt.ftz.sat.f32.f32 cvt.rn.{sat,relu,satfinite}.f16.f32", "F L"},
    {"PairConversions", 0x875b0f143b4ac69f, "cvt.{rn,rz}{,.relu}.{f16x2,bf16x2}.f32", "F L L"},
    {"WideAtomics", 0x44887a08c1c0f1a3, "atom.{add.u64,min.s64,max.s64,min.u64,max.u64,and.b64,or.b64,xor.b64,exch.b64,add.f64}", "L L L", kWideUpdate},
    {"Atomics", 0x4404ed1f2be32cc9, "atom.{add,min,max}.{s,u}32 atom.{inc,dec}.u32 atom.{and,or,xor,exch}.b32 atom.add.{f32,noftz.f16x2,noftz.bf16x2}", "L L L",
     "st.b32 [%cell], %a; OP %r, [%cell], %b; ld.b32 %r, [%cell];"},
    {"SharedAtomics", 0xcd261a71e17bb443, "red.shared.{add.f32,add.u32,max.s32}", "L L L",
     ".shared .b32 s[128]; mov.u32 %x, s; mad.lo.u32 %x, %y, 4, %x; st.shared.b32 [%x], %a; OP [%x], %b; ld.shared.b32 %r, [%x];"},
    {"CompareAndSwap", 0x813e331685b56a57, "atom.cas.b16", "L L L L", "st.b16 [%cell], %a; OP %r, [%cell], %b, %c; ld.b16 %a, [%cell]; sub.u16 %r, %r, %a;"},
    {"ExtendingLoads", 0x142c7aa224927ab6, "ld{,.volatile}.{s,u}{8,16,32}", "u64 u64", "OP %r, [%from+4];"},
    {"Shuffles", 0x17bf57ba4965d04a, "shfl.sync.{up,down,bfly,idx}.b32", "L L n L", "OP %r|%p, %a, %b, %c, -1; @%p not.b32 %r, %r;"},
    {"Votes", 0x473b114f870f0433, "vote.sync.{all,any,uni}.pred", "L u32 u32", "setp.lt.u32 %p, %a, %b; OP %r, !%p, -1;"},
    {"Matches", 0xeecb679c70a97b73, "match.{any,all}.sync.{b32,b64}", "u32 L L", "OP %r, %b, -1;"},
    {"Reductions", 0x6d2a79bcc7860f65, "redux.sync.{add,min,max}.{s,u}32 redux.sync.{and,or,xor}.b32", "L L", "OP %r, %a, -1;"},
    {"LaneRegisters", 0x22effc4c8883bf67, "%laneid %lanemask_{eq,lt,le,gt,ge} %ntid.{x,y} %nctaid.x WARP_SZ", "u32", "mov.u32 %r, OP;"},
    {"ApproximateDivision", 0, "div.{approx,full}{,.ftz}.f32", "L L L", "", 0x1p-21, 0x1p-125, 0x1p100},
    {"ApproximateFunctions", 0, "{rcp,sqrt,rsqrt,ex2}.approx{,.ftz}.f32", "L L", "", 0x1p-21, 0x1p-125},
    {"ApproximateLogarithm", 0, "lg2.approx{,.ftz}.f32", "L L", "", 0x1p-21, 0x1p-21},
    {"ApproximateSines", 0, "{sin,cos}.approx{,.ftz}.f32", "L L", "", 0x1p-21, 0x1p-19, 6.3},
    {"ApproximateTanhAndHalves", 0, "tanh.approx.{f32,f16} ex2.approx.f16", "L L", "", 0x1p-9, 0x1p-23},
    {"ApproximateDoubles", 0, "{rcp,rsqrt}.approx.ftz.f64 rsqrt.approx.f64", "L L", "", 0x1p-18, 0x1p-1021},
};
// clang-format on

}  // namespace

std::span<const Family> families() { return kFamilies; }

}  // namespace cleat::varied
