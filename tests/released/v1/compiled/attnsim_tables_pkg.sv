// Written by `python -m attnsim._operators.tables`.
package attnsim_tables_pkg;

  localparam logic [1151:0] TwoOverPi = {
    64'ha2f9836e4e441529, 64'hfc2757d1f534ddc0, 64'hdb6295993c439041, 64'hfe5163abdebbc561,
    64'hb7246e3a424dd2e0, 64'h06492eea09d1921c, 64'hfe1deb1cb129a73e, 64'he88235f52ebb4484,
    64'he99c7026b45f7e41, 64'h3991d639835339f4, 64'h9c845f8bbdf9283b, 64'h1ff897ffde05980f,
    64'hef2f118b5a0a6d1f, 64'h6d367ecf27cb09b7, 64'h4f463f669e5fea2d, 64'h7527bac7ebe5f17b,
    64'h3d0739f78a5292ea, 64'h6bfb5fb11f8d5d08
  };

  // 1024 / (1 + i / 64), rounded
  function automatic logic [10:0] inverse_step(input logic [5:0] i);
    case (i)
      6'd0: inverse_step = 11'h400;
      6'd1: inverse_step = 11'h3f0;
      6'd2: inverse_step = 11'h3e1;
      6'd3: inverse_step = 11'h3d2;
      6'd4: inverse_step = 11'h3c4;
      6'd5: inverse_step = 11'h3b6;
      6'd6: inverse_step = 11'h3a8;
      6'd7: inverse_step = 11'h39b;
      6'd8: inverse_step = 11'h38e;
      6'd9: inverse_step = 11'h382;
      6'd10: inverse_step = 11'h376;
      6'd11: inverse_step = 11'h36a;
      6'd12: inverse_step = 11'h35e;
      6'd13: inverse_step = 11'h353;
      6'd14: inverse_step = 11'h348;
      6'd15: inverse_step = 11'h33e;
      6'd16: inverse_step = 11'h333;
      6'd17: inverse_step = 11'h329;
      6'd18: inverse_step = 11'h31f;
      6'd19: inverse_step = 11'h316;
      6'd20: inverse_step = 11'h30c;
      6'd21: inverse_step = 11'h303;
      6'd22: inverse_step = 11'h2fa;
      6'd23: inverse_step = 11'h2f1;
      6'd24: inverse_step = 11'h2e9;
      6'd25: inverse_step = 11'h2e0;
      6'd26: inverse_step = 11'h2d8;
      6'd27: inverse_step = 11'h2d0;
      6'd28: inverse_step = 11'h2c8;
      6'd29: inverse_step = 11'h2c1;
      6'd30: inverse_step = 11'h2b9;
      6'd31: inverse_step = 11'h2b2;
      6'd32: inverse_step = 11'h2ab;
      6'd33: inverse_step = 11'h2a4;
      6'd34: inverse_step = 11'h29d;
      6'd35: inverse_step = 11'h296;
      6'd36: inverse_step = 11'h28f;
      6'd37: inverse_step = 11'h289;
      6'd38: inverse_step = 11'h283;
      6'd39: inverse_step = 11'h27c;
      6'd40: inverse_step = 11'h276;
      6'd41: inverse_step = 11'h270;
      6'd42: inverse_step = 11'h26a;
      6'd43: inverse_step = 11'h264;
      6'd44: inverse_step = 11'h25f;
      6'd45: inverse_step = 11'h259;
      6'd46: inverse_step = 11'h254;
      6'd47: inverse_step = 11'h24e;
      6'd48: inverse_step = 11'h249;
      6'd49: inverse_step = 11'h244;
      6'd50: inverse_step = 11'h23f;
      6'd51: inverse_step = 11'h23a;
      6'd52: inverse_step = 11'h235;
      6'd53: inverse_step = 11'h230;
      6'd54: inverse_step = 11'h22b;
      6'd55: inverse_step = 11'h227;
      6'd56: inverse_step = 11'h222;
      6'd57: inverse_step = 11'h21e;
      6'd58: inverse_step = 11'h219;
      6'd59: inverse_step = 11'h215;
      6'd60: inverse_step = 11'h211;
      6'd61: inverse_step = 11'h20c;
      6'd62: inverse_step = 11'h208;
      default: inverse_step = 11'h204;
    endcase
  endfunction

  // 2^(i / 64), with 79 fraction bits
  function automatic logic [79:0] exp2_step(input logic [5:0] i);
    case (i)
      6'd0: exp2_step = 80'h80000000000000000000;
      6'd1: exp2_step = 80'h8164d1f3bc0307737be5;
      6'd2: exp2_step = 80'h82cd8698ac2ba1d73e2a;
      6'd3: exp2_step = 80'h843a28c3acde40461af9;
      6'd4: exp2_step = 80'h85aac367cc487b14c5c9;
      6'd5: exp2_step = 80'h871f61969e8d10103a17;
      6'd6: exp2_step = 80'h88980e8092da85275df8;
      6'd7: exp2_step = 80'h8a14d575496efd9a080c;
      6'd8: exp2_step = 80'h8b95c1e3ea8bd6e6fbe4;
      6'd9: exp2_step = 80'h8d1adf5b7e5ba9e5b4c7;
      6'd10: exp2_step = 80'h8ea4398b45cd53c02dc0;
      6'd11: exp2_step = 80'h9031dc431466b1dc7758;
      6'd12: exp2_step = 80'h91c3d373ab11c3360fd6;
      6'd13: exp2_step = 80'h935a2b2f13e6e92bd339;
      6'd14: exp2_step = 80'h94f4efa8fef709612e8a;
      6'd15: exp2_step = 80'h96942d3720185a0048ea;
      6'd16: exp2_step = 80'h9837f0518db8a96f46ad;
      6'd17: exp2_step = 80'h99e0459320b7fa64e430;
      6'd18: exp2_step = 80'h9b8d39b9d54e5538a2a8;
      6'd19: exp2_step = 80'h9d3ed9a72cffb750de49;
      6'd20: exp2_step = 80'h9ef5326091a111ada091;
      6'd21: exp2_step = 80'ha0b0510fb9714fc2192d;
      6'd22: exp2_step = 80'ha27043030c4968189b7a;
      6'd23: exp2_step = 80'ha43515ae09e6809e0d1d;
      6'd24: exp2_step = 80'ha5fed6a9b15138ea1cbd;
      6'd25: exp2_step = 80'ha7cd93b4e96535699ec5;
      6'd26: exp2_step = 80'ha9a15ab4ea7c0ef8541e;
      6'd27: exp2_step = 80'hab7a39b5a93ed3376580;
      6'd28: exp2_step = 80'had583eea42a14ac64980;
      6'd29: exp2_step = 80'haf3b78ad690a4374df26;
      6'd30: exp2_step = 80'hb123f581d2ac258f87d0;
      6'd31: exp2_step = 80'hb311c412a91124893ecf;
      6'd32: exp2_step = 80'hb504f333f9de6484597d;
      6'd33: exp2_step = 80'hb6fd91e328d177910716;
      6'd34: exp2_step = 80'hb8fbaf4762fb9ee91b87;
      6'd35: exp2_step = 80'hbaff5ab2133e45fb74d5;
      6'd36: exp2_step = 80'hbd08a39f580c36bea881;
      6'd37: exp2_step = 80'hbf1799b67a731082e815;
      6'd38: exp2_step = 80'hc12c4cca667094567c45;
      6'd39: exp2_step = 80'hc346ccda2497640720ec;
      6'd40: exp2_step = 80'hc5672a115506dadd3e2a;
      6'd41: exp2_step = 80'hc78d74c8abb9b15cc13a;
      6'd42: exp2_step = 80'hc9b9bd866e2f27a280e1;
      6'd43: exp2_step = 80'hcbec14fef2727c5cf490;
      6'd44: exp2_step = 80'hce248c151f8480e3e235;
      6'd45: exp2_step = 80'hd06333daef2b2594d6d4;
      6'd46: exp2_step = 80'hd2a81d91f12ae45a1224;
      6'd47: exp2_step = 80'hd4f35aabcfedfa1f5921;
      6'd48: exp2_step = 80'hd744fccad69d6af439a6;
      6'd49: exp2_step = 80'hd99d15c278afd7b5fe87;
      6'd50: exp2_step = 80'hdbfbb797daf237553d84;
      6'd51: exp2_step = 80'hde60f4825e0e9123dd07;
      6'd52: exp2_step = 80'he0ccdeec2a94e1110658;
      6'd53: exp2_step = 80'he33f8972be8a5a5109bf;
      6'd54: exp2_step = 80'he5b906e77c8348a81e5e;
      6'd55: exp2_step = 80'he8396a503c4bdc687917;
      6'd56: exp2_step = 80'heac0c6e7dd24392ed02d;
      6'd57: exp2_step = 80'hed4f301ed9942b84600d;
      6'd58: exp2_step = 80'hefe4b99bdcdaf5cb4656;
      6'd59: exp2_step = 80'hf281773c59ffb139e898;
      6'd60: exp2_step = 80'hf5257d152486cc2c7b9d;
      6'd61: exp2_step = 80'hf7d0df730ad13bb8fe90;
      6'd62: exp2_step = 80'hfa83b2db722a033a7c25;
      default: exp2_step = 80'hfd3e0c0cf486c174853f;
    endcase
  endfunction

  // -log2(inverse_step(i) / 1024), with 79 fraction bits
  function automatic logic [79:0] log2_step(input logic [5:0] i);
    case (i)
      6'd0: log2_step = 80'h0;
      6'd1: log2_step = 80'h2e87dd0c3e6aac6ca90;
      6'd2: log2_step = 80'h5ad438a5ebf3381691a;
      6'd3: log2_step = 80'h87cd31a331d6e65eb08;
      6'd4: log2_step = 80'hb2671360338ab5a1f21;
      6'd5: log2_step = 80'hdda0817c929c9e33276;
      6'd6: log2_step = 80'h1097e38ce606492ba487;
      6'd7: log2_step = 80'h132d13e4692eb6abf2a0;
      6'd8: log2_step = 80'h15cba53a0762ed351cd6;
      6'd9: log2_step = 80'h183f304cdc5aa6b8ccbc;
      6'd10: log2_step = 80'h1abb2ca9ec747262ce19;
      6'd11: log2_step = 80'h1d3fd543a4ad5c7a4dc9;
      6'd12: log2_step = 80'h1fcd677e5ac81cdbb976;
      6'd13: log2_step = 80'h222c8dcef228d2ae1583;
      6'd14: log2_step = 80'h24939a56279ad89a083e;
      6'd15: log2_step = 80'h26c9c4a23990419e103b;
      6'd16: log2_step = 80'h29407b97a5c37b920f23;
      6'd17: log2_step = 80'h2b85412d426bb8699844;
      6'd18: log2_step = 80'h2dd1400844363d32c587;
      6'd19: log2_step = 80'h2fe8c5cb1c2d10504b41;
      6'd20: log2_step = 80'h3243001249ba76fee235;
      6'd21: log2_step = 80'h3467a4bf963f5875d92c;
      6'd22: log2_step = 80'h3692ba9d230beea5e5cb;
      6'd23: log2_step = 80'h38c468db943bfb43a9b0;
      6'd24: log2_step = 80'h3abd589a8c7afbc28b3a;
      6'd25: log2_step = 80'h3cfbebfca715669df6a2;
      6'd26: log2_step = 80'h3f0095d1a19a0331af2e;
      6'd27: log2_step = 80'h410af52e69f26263cd9c;
      6'd28: log2_step = 80'h431b2abc31565be75cc3;
      6'd29: log2_step = 80'h44ee3dd1109d6ea4c953;
      6'd30: log2_step = 80'h4709c0e7615cb8127f32;
      6'd31: log2_step = 80'h48e6ee480ef30cd19445;
      6'd32: log2_step = 80'h4ac8f946ce71ec0cc510;
      6'd33: log2_step = 80'h4caffb8dc3b9a1968925;
      6'd34: log2_step = 80'h4e9c0f943e937cb5da2d;
      6'd35: log2_step = 80'h508d50a75caa77513920;
      6'd36: log2_step = 80'h5283daf320fbe5480d56;
      6'd37: log2_step = 80'h5436e5b413aa8d35dc56;
      6'd38: log2_step = 80'h55edfae00e3ebcd9b730;
      6'd39: log2_step = 80'h57f37389c9f76d149a19;
      6'd40: log2_step = 80'h59b38d3929af94ca3838;
      6'd41: log2_step = 80'h5b77f0a9e3f18cfb748d;
      6'd42: log2_step = 80'h5d40b31289ee014d038f;
      6'd43: log2_step = 80'h5f0dea489f9fed21f9cb;
      6'd44: log2_step = 80'h6091ba9a9801aaa72ba2;
      6'd45: log2_step = 80'h6267582759fa59400006;
      6'd46: log2_step = 80'h63f2493226b211bf1d92;
      6'd47: log2_step = 80'h65d09cdcdf479535c77a;
      6'd48: log2_step = 80'h6762f2f54bcf332f122f;
      6'd49: log2_step = 80'h68f8bd2b10fd80d63fe3;
      6'd50: log2_step = 80'h6a920acd72a73aa4d1f2;
      6'd51: log2_step = 80'h6c2eeb9265759c0ff4c8;
      6'd52: log2_step = 80'h6dcf6f9a2d686ec18773;
      6'd53: log2_step = 80'h6f73a77325861c69d843;
      6'd54: log2_step = 80'h711ba41db2f11243bc83;
      6'd55: log2_step = 80'h72719709a8cc8caf2961;
      6'd56: log2_step = 80'h742088b4a3aebf61df28;
      6'd57: log2_step = 80'h757c23e4fe6224958696;
      6'd58: log2_step = 80'h773245fcb0507b35f3f7;
      6'd59: log2_step = 80'h7893ba2ba7c3141c29ee;
      6'd60: log2_step = 80'h79f7d7f94e2acd3bed45;
      6'd61: log2_step = 80'h7bb8cb8abb32fb449fae;
      6'd62: log2_step = 80'h7d230d2f47a5baceb23b;
      default: log2_step = 80'h7e901af4910f7ae8071c;
    endcase
  endfunction

  // 2^x in powers of x, with 79 fraction bits
  function automatic logic [79:0] exp2_term(input logic [3:0] i);
    case (i)
      4'd0: exp2_term = 80'h80000000000000000000;
      4'd1: exp2_term = 80'h58b90bfbe8e7bcd5e4f1;
      4'd2: exp2_term = 80'h1ebfbdff82c58ea86f16;
      4'd3: exp2_term = 80'h71ac235c1282fe2cce9;
      4'd4: exp2_term = 80'h13b2ab6fba4e7729ccb;
      4'd5: exp2_term = 80'h2bb0ffcf14ce6220e2;
      4'd6: exp2_term = 80'h50c244be1b1e1dbd2;
      4'd7: exp2_term = 80'h7ff2ff1622c31a1a;
      4'd8: exp2_term = 80'hb160111d2e411fe;
      default: exp2_term = 80'hda929e9caf3e1e;
    endcase
  endfunction

  // log2(1 + x) / x in powers of -x, with 79 fraction bits
  function automatic logic [79:0] log2_term(input logic [3:0] i);
    case (i)
      4'd0: log2_term = 80'hb8aa3b295c17f0bbbe87;
      4'd1: log2_term = 80'h5c551d94ae0bf85ddf43;
      4'd2: log2_term = 80'h3d8e13b87407fae93f82;
      4'd3: log2_term = 80'h2e2a8eca5705fc2eefa1;
      4'd4: log2_term = 80'h24eed8a1df37fcf2594e;
      4'd5: log2_term = 80'h1ec709dc3a03fd749fc1;
      4'd6: log2_term = 80'h1a61762a7aded93f645c;
      4'd7: log2_term = 80'h171547652b82fe1777d0;
      4'd8: log2_term = 80'h1484b13d7c02a8f86a80;
      default: log2_term = 80'h12776c50ef9bfe792ca7;
    endcase
  endfunction

  // sin(x pi / 2) / x in powers of -x^2, with 79 fraction bits
  function automatic logic [79:0] sin_term(input logic [3:0] i);
    case (i)
      4'd0: sin_term = 80'hc90fdaa22168c234c4c6;
      4'd1: sin_term = 80'h52aef39896f94afaaee3;
      4'd2: sin_term = 80'ha335e33bad570e923f3;
      4'd3: sin_term = 80'h9969667315ec2df32f;
      4'd4: sin_term = 80'h541e0d21fb9e06e41;
      4'd5: sin_term = 80'h1e3074fde8871f62;
      4'd6: sin_term = 80'h7a3d0d3406358c;
      4'd7: sin_term = 80'h16fadb9f15574;
      4'd8: sin_term = 80'h355d8655f26;
      default: sin_term = 80'h629010847;
    endcase
  endfunction

  // cos(x pi / 2) in powers of -x^2, with 79 fraction bits
  function automatic logic [79:0] cos_term(input logic [3:0] i);
    case (i)
      4'd0: cos_term = 80'h80000000000000000000;
      4'd1: cos_term = 80'h9de9e64df22ef2d256e2;
      4'd2: cos_term = 80'h20783e1036b58766a660;
      4'd3: cos_term = 80'h2aba78fc797ff3f8a9f;
      4'd4: cos_term = 80'h1e1f506891babaf464;
      4'd5: cos_term = 80'hd368f95102545d4d;
      4'd6: cos_term = 80'h3f3a7146ec79851;
      4'd7: cos_term = 80'hdb7127a258947;
      4'd8: cos_term = 80'h2418c585e5af;
      default: cos_term = 80'h4a831646be;
    endcase
  endfunction

endpackage
