(* Signs and rational identities, checked by computation. *)

(* A set of signs: whether it has the negative, the zero and the positive one. *)
Inductive mask := Mask (negative zero positive : bool).

Definition Never := Mask false false false.
Definition Negative := Mask true false false.
Definition Zero := Mask false true false.
Definition Nonpositive := Mask true true false.
Definition Positive := Mask false false true.
Definition Nonzero := Mask true false true.
Definition Nonnegative := Mask false true true.
Definition Any := Mask true true true.

Definition has_sign (m : mask) (x : R) : Prop :=
  let (n, z, p) := m in (x < 0 /\ n = true) \/ (x = 0 /\ z = true) \/ (0 < x /\ p = true).

Definition related (m : mask) (a b : R) : Prop :=
  match m with
  | Mask false false false => False | Mask true false false => a < b
  | Mask false true false => a = b | Mask true true false => a <= b
  | Mask false false true => a > b | Mask true false true => a <> b
  | Mask false true true => a >= b | Mask true true true => True
  end.

Lemma related_zero m x : has_sign m x <-> related m x 0.
Proof.
  destruct m as [[] [] []]; simpl; split;
  try (intros [[? ?]|[[? ?]|[? ?]]]; try discriminate; auto; lra);
  destruct (Rtotal_order x 0) as [?|[?|?]]; auto; intro; exfalso; lra.
Qed.

Lemma related_sign m a b : related m a b <-> has_sign m (a - b).
Proof. rewrite related_zero. destruct m as [[] [] []]; simpl; split; auto; lra. Qed.

Lemma sign_any x : has_sign Any x.
Proof. now apply related_zero. Qed.

Lemma sign_never x : has_sign Never x -> False.
Proof. apply (related_zero Never). Qed.

Lemma sign_rewrite m x y : has_sign m x -> x = y -> has_sign m y.
Proof. now intros ? <-. Qed.

Definition meet_masks (a b : mask) :=
  let (n, z, p) := a in let (n', z', p') := b in Mask (n && n') (z && z') (p && p').

Definition join_masks (a b : mask) :=
  let (n, z, p) := a in let (n', z', p') := b in Mask (n || n') (z || z') (p || p').

Definition complement_mask (a : mask) := let (n, z, p) := a in Mask (negb n) (negb z) (negb p).

Definition negate_mask (a : mask) := let (n, z, p) := a in Mask p z n.

Definition add_masks (a b : mask) :=
  let (n, z, p) := a in let (n', z', p') := b in
  Mask (n && (n' || z' || p') || n' && (z || p)) (z && z' || n && p' || p && n')
       (p && (n' || z' || p') || p' && (n || z)).

Definition multiply_masks (a b : mask) :=
  let (n, z, p) := a in let (n', z', p') := b in
  Mask (n && p' || p && n') (z && (n' || z' || p') || z' && (n || p)) (p && p' || n && n').

Definition magnitude_mask (a : mask) := let (n, z, p) := a in Mask false z (n || p).

Fixpoint power_mask (a : mask) (k : nat) :=
  match k with O => Positive | S O => a | S (S j) => multiply_masks (magnitude_mask a) (power_mask a j) end.

Ltac split_sign H := destruct H as [[? ->]|[[? ->]|[? ->]]].
Ltac close_mask := split; [assumption || lra | simpl; repeat rewrite ?orb_true_r, ?andb_true_r; reflexivity].
Ltac select_sign := (left; close_mask) || (right; left; close_mask) || (right; right; close_mask).

Lemma sign_meet a b x : has_sign a x -> has_sign b x -> has_sign (meet_masks a b) x.
Proof. destruct a, b; intros H K; split_sign H; split_sign K; try (exfalso; lra); select_sign. Qed.

Lemma sign_join a b x : has_sign a x -> has_sign (join_masks a b) x.
Proof. destruct a, b; intros H; split_sign H; select_sign. Qed.

Lemma sign_exclude a x : (has_sign a x -> False) -> has_sign (complement_mask a) x.
Proof.
  destruct a as [n z p]; simpl; intro H.
  destruct (Rtotal_order x 0) as [?|[?|?]]; [destruct n|destruct z|destruct p]; simpl; tauto.
Qed.

Lemma sign_negate a x : has_sign a x -> has_sign (negate_mask a) (- x).
Proof. destruct a; intros H; split_sign H; select_sign. Qed.

Lemma sign_add a b x y : has_sign a x -> has_sign b y -> has_sign (add_masks a b) (x + y).
Proof.
  destruct a, b; intros H K; split_sign H; split_sign K; try select_sign;
  destruct (Rtotal_order (x + y) 0) as [?|[?|?]]; select_sign.
Qed.

Lemma sign_multiply a b x y : has_sign a x -> has_sign b y -> has_sign (multiply_masks a b) (x * y).
Proof.
  destruct a, b; intros H K; split_sign H; split_sign K; subst; try select_sign;
  [ pose proof (Rmult_lt_0_compat (- x) (- y)) | pose proof (Rmult_lt_0_compat (- x) y)
  | pose proof (Rmult_lt_0_compat x (- y)) | pose proof (Rmult_lt_0_compat x y) ]; select_sign.
Qed.

Lemma sign_invert a x : has_sign a x -> has_sign a (/ x).
Proof.
  destruct a; intros H; split_sign H;
  [pose proof (Rinv_lt_0_compat x) | subst; rewrite Rinv_0 | pose proof (Rinv_0_lt_compat x)];
  select_sign.
Qed.

Lemma sign_abs a x : has_sign a x -> has_sign (magnitude_mask a) (Rabs x).
Proof.
  destruct a; intros H; split_sign H;
  [rewrite Rabs_left by lra | rewrite Rabs_right by lra ..]; select_sign.
Qed.

Lemma sign_power a x k : has_sign a x -> has_sign (power_mask a k) (x ^ k).
Proof.
  intro H. assert (square : has_sign (magnitude_mask a) (x * x)).
  { pose proof (Rlt_0_sqr x) as K; unfold Rsqr in K. destruct a; split_sign H; subst; select_sign. }
  enough (has_sign (power_mask a k) (x ^ k) /\ has_sign (power_mask a (S k)) (x ^ S k)) by tauto.
  induction k as [|k [IH IH']]; split; auto.
  - apply related_zero; simpl; lra.
  - now rewrite pow_1.
  - replace (x ^ S (S k)) with (x * x * x ^ k) by (simpl; ring). now apply sign_multiply.
Qed.

Inductive expression :=
  | Constant (k : Z) | Atom (index : nat) | Plus (a b : expression) | Minus (a b : expression)
  | Times (a b : expression) | Opposite (a : expression) | Inverse (a : expression)
  | Raise (a : expression) (k : nat).

Fixpoint lookup {A} (default : A) (l : list A) (i : nat) : A :=
  match l, i with nil, _ => default | x :: _, O => x | _ :: rest, S j => lookup default rest j end.

Fixpoint evaluate (atoms : list R) (e : expression) : R :=
  match e with
  | Constant k => IZR k | Atom i => lookup 0 atoms i
  | Plus a b => evaluate atoms a + evaluate atoms b | Minus a b => evaluate atoms a - evaluate atoms b
  | Times a b => evaluate atoms a * evaluate atoms b | Opposite a => - evaluate atoms a
  | Inverse a => / evaluate atoms a | Raise a k => evaluate atoms a ^ k
  end.
Strategy expand [evaluate lookup].

Fixpoint infer_mask (masks : list mask) (e : expression) : mask :=
  match e with
  | Constant Z0 => Zero | Constant (Zpos _) => Positive | Constant (Zneg _) => Negative
  | Atom i => lookup Any masks i
  | Plus a b => add_masks (infer_mask masks a) (infer_mask masks b)
  | Minus a b => add_masks (infer_mask masks a) (negate_mask (infer_mask masks b))
  | Times a b => multiply_masks (infer_mask masks a) (infer_mask masks b)
  | Opposite a => negate_mask (infer_mask masks a) | Inverse a => infer_mask masks a
  | Raise a k => power_mask (infer_mask masks a) k
  end.

(* P, with one hypothesis for each mask. *)
Fixpoint given_signs (masks : list mask) (atoms : list R) (P : Prop) : Prop :=
  match masks with
  | nil => P
  | m :: rest => has_sign m (lookup 0 atoms 0) -> given_signs rest (tl atoms) P
  end.

Lemma given_signs_intro masks : forall atoms (P : Prop),
  ((forall e, has_sign (infer_mask masks e) (evaluate atoms e)) -> P) -> given_signs masks atoms P.
Proof.
  enough (G : forall atoms (P : Prop),
    ((forall i, has_sign (lookup Any masks i) (lookup 0 atoms i)) -> P) -> given_signs masks atoms P).
  { intros atoms P H. apply G. intro K. apply H.
    induction e; simpl; unfold Rminus;
    auto using sign_add, sign_negate, sign_multiply, sign_invert, sign_power.
    destruct k; apply related_zero; simpl; auto; now apply IZR_lt. }
  induction masks; simpl; intros atoms P H.
  - apply H. intro; apply (sign_any (lookup 0 atoms i)).
  - intro K. apply IHmasks. intro L. apply H. intros [|i]; auto.
    specialize (L i). now destruct atoms.
Qed.

Lemma infer_sign masks atoms e :
  given_signs masks atoms (has_sign (infer_mask masks e) (evaluate atoms e)).
Proof. now apply given_signs_intro. Qed.

Fixpoint given_equations (old new : list R) (P : Prop) : Prop :=
  match old, new with
  | nil, nil => P | x :: xs, y :: ys => x = y -> given_equations xs ys P | _, _ => True
  end.

Lemma rewrite_atoms old new rest e :
  given_equations old new (evaluate (old ++ rest) e = evaluate (new ++ rest) e).
Proof.
  enough (G : forall P : Prop, (old = new -> P) -> given_equations old new P) by (apply G; now intros ->).
  revert new; induction old; destruct new; simpl; auto.
  intros P H ->. apply IHold. intros ->. auto.
Qed.

Definition multiply_polynomials (a b : PExpr Z) : PExpr Z :=
  match a, b with PEI, _ => b | _, PEI => a | _, _ => PEmul a b end.

Fixpoint to_fraction (e : expression) : PExpr Z * PExpr Z :=
  let times := multiply_polynomials in
  match e with
  | Constant k => (PEc k, PEI) | Atom i => (PEX Z (Pos.of_succ_nat i), PEI)
  | Plus a b => let (n, d) := to_fraction a in let (n', d') := to_fraction b in
      (PEadd (times n d') (times n' d), times d d')
  | Minus a b => let (n, d) := to_fraction a in let (n', d') := to_fraction b in
      (PEsub (times n d') (times n' d), times d d')
  | Times a b => let (n, d) := to_fraction a in let (n', d') := to_fraction b in (times n n', times d d')
  | Opposite a => let (n, d) := to_fraction a in (PEopp n, d)
  | Inverse a => let (n, d) := to_fraction a in (d, n)
  | Raise a k => let (n, d) := to_fraction a in
      (PEpow n (N.of_nat k), match d with PEI => PEI | _ => PEpow d (N.of_nat k) end)
  end.

Definition excludes_zero (m : mask) := let (_, z, _) := m in negb z.

Fixpoint has_nonzero_divisors (masks : list mask) (e : expression) : bool :=
  match e with
  | Constant _ | Atom _ => true
  | Plus a b | Minus a b | Times a b => has_nonzero_divisors masks a && has_nonzero_divisors masks b
  | Opposite a | Raise a _ => has_nonzero_divisors masks a
  | Inverse a => has_nonzero_divisors masks a && excludes_zero (infer_mask masks a)
  end.

Lemma excludes_zero_sound m x : excludes_zero m = true -> has_sign m x -> x <> 0.
Proof. destruct m as [n [] p]; try discriminate. intros _ [[? _]|[[_ ?]|[? _]]]; discriminate || lra. Qed.

Definition evaluate_polynomial := PEeval 0 1 Rplus Rmult Rminus Ropp IZR N.to_nat pow.

Lemma lookup_binary i : forall l, BinList.nth 0 (Pos.of_succ_nat i) l = lookup 0 l i.
Proof.
  assert (G : forall p (l : list R), BinList.nth 0 (Pos.succ p) l = BinList.nth 0 p (tl l)).
  { induction p; intro l; simpl; rewrite ?IHp, ?BinList.jump_succ; simpl;
    rewrite ?BinList.jump_tl; reflexivity. }
  induction i; intro l; simpl Pos.of_succ_nat; [|rewrite G, IHi]; now destruct l.
Qed.

Lemma to_fraction_sound masks atoms :
  (forall e, has_sign (infer_mask masks e) (evaluate atoms e)) ->
  forall e, has_nonzero_divisors masks e = true ->
  let value := evaluate_polynomial atoms in
  value (snd (to_fraction e)) <> 0 /\
  value (fst (to_fraction e)) = evaluate atoms e * value (snd (to_fraction e)).
Proof.
  intros signs e H value.
  assert (times : forall a b, value (multiply_polynomials a b) = value a * value b).
  { intros a b. destruct a; try (symmetry; apply Rmult_1_l);
    destruct b; try reflexivity; symmetry; apply Rmult_1_r. }
  subst value. unfold evaluate_polynomial in *.
  induction e; simpl in *; try (apply andb_prop in H; destruct H as [H K]).
  1, 2: split; [apply R1_neq_R0 | rewrite ?lookup_binary; symmetry; apply Rmult_1_r].
  1-3: destruct (IHe1 H) as [? E1], (IHe2 K) as [? E2], (to_fraction e1), (to_fraction e2);
    simpl in *; rewrite !times, E1, E2; split; [now apply Rmult_integral_contrapositive | ring].
  all: destruct (IHe H) as [D E], (to_fraction e) as [n d]; simpl in *; rewrite E.
  - split; [assumption | ring].
  - pose proof (excludes_zero_sound _ _ K (signs e)).
    split; [now apply Rmult_integral_contrapositive | now field].
  - fold evaluate_polynomial in *.
    replace (evaluate_polynomial atoms match d with PEI => PEI | _ => PEpow d (N.of_nat k) end)
      with (evaluate_polynomial atoms d ^ k).
    + rewrite Nnat.Nat2N.id. split; [now apply pow_nonzero | apply Rpow_mult_distr].
    + destruct d; simpl; rewrite ?Nnat.Nat2N.id; auto using pow1.
Qed.

Definition normalize_polynomial :=
  norm_subst 0%Z 1%Z Z.add Z.mul Z.sub Z.opp Z.eqb (triv_div 0%Z 1%Z Z.eqb) 0 nil.

Definition is_identity (masks : list mask) (a b : expression) : bool :=
  has_nonzero_divisors masks (Minus a b) &&
  Peq Z.eqb (normalize_polynomial (fst (to_fraction (Minus a b)))) (normalize_polynomial PEO).

Lemma check_identity masks atoms a b :
  is_identity masks a b = true -> given_signs masks atoms (evaluate atoms a = evaluate atoms b).
Proof.
  intro H. apply andb_prop in H. destruct H as [H K]. apply given_signs_intro. intro signs.
  destruct (to_fraction_sound _ _ signs _ H) as [D E].
  assert (morphism : ring_morph 0 1 Rplus Rmult Rminus Ropp eq 0%Z 1%Z Z.add Z.mul Z.sub Z.opp Z.eqb IZR).
  { constructor; auto using plus_IZR, minus_IZR, mult_IZR, opp_IZR.
    intros x y L. apply Z.eqb_eq in L. now subst. }
  pose proof (Eq_ext Rplus Rmult Ropp) as extension.
  pose proof (Rth_ARth (Eqsth R) extension RTheory) as theory.
  apply (ring_correct (Eqsth R) extension theory morphism R_power_theory
    (triv_div_th (Eqsth R) extension theory morphism) 0 atoms nil _ _ I) in K.
  unfold evaluate_polynomial in *. rewrite K in E. symmetry in E.
  apply Rmult_integral in E. destruct E as [E|E]; [now apply Rminus_diag_uniq | contradiction].
Qed.
