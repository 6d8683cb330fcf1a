(* Logarithms, exponentials, roots and powers. *)

Definition ln_abs (x : R) : R := ln (Rabs x).

(* The nonnegative k-th root of |x|. *)
Definition root (k : nat) (x : R) : R := if Req_EM_T x 0 then 0 else exp (ln_abs x / IZR (Z.of_nat k)).

Lemma exp_sign x : has_sign Positive (exp x).
Proof. apply related_zero, exp_pos. Qed.

Lemma sqrt_nonnegative x : has_sign Nonnegative (sqrt x).
Proof. apply related_zero, Rle_ge, sqrt_pos. Qed.

Lemma sqrt_sign m x : has_sign m x -> has_sign Nonnegative x -> has_sign m (sqrt x).
Proof.
  intros H K. apply related_zero in K. simpl in K. pose proof (sqrt_lt_R0 x).
  destruct m; split_sign H; [lra | subst; rewrite sqrt_0 |]; select_sign.
Qed.

Lemma root_nonzero k x : has_sign Nonzero x -> root k x = exp (ln_abs x / IZR (Z.of_nat k)).
Proof. intro H. apply related_zero in H. unfold root. now destruct (Req_EM_T x 0). Qed.

Lemma root_sign k m x : has_sign m x -> has_sign (magnitude_mask m) (root k x).
Proof.
  pose proof (exp_pos (ln_abs x / IZR (Z.of_nat k))). unfold root.
  destruct m, (Req_EM_T x 0); intro K; split_sign K; try (exfalso; lra); select_sign.
Qed.

Lemma root_power k x : root (S k) x ^ S k = Rabs x.
Proof.
  unfold root. destruct (Req_EM_T x 0) as [->|H]; [rewrite Rabs_R0; simpl; ring|].
  rewrite <- Rpower_pow, <- INR_IZR_INZ by apply exp_pos. unfold Rpower. rewrite ln_exp.
  rewrite <- (exp_ln (Rabs x)) by now apply Rabs_pos_lt.
  f_equal. unfold ln_abs. field. now apply not_0_INR.
Qed.

Lemma abs_as_root x : Rabs x = root 1 x.
Proof. rewrite <- (root_power 0). apply pow_1. Qed.

Lemma root_square x : root 1 x ^ 2 = x ^ 2.
Proof. rewrite <- abs_as_root. apply pow2_abs. Qed.

Lemma abs_nonnegative x : has_sign Nonnegative x -> Rabs x = x.
Proof. intro H. now apply Rabs_right, (related_zero Nonnegative). Qed.

Lemma abs_nonpositive x : has_sign Nonpositive x -> Rabs x = - x.
Proof. intro H. now apply Rabs_left1, (related_zero Nonpositive). Qed.

Lemma sqrt_unique x u : has_sign Nonnegative u -> u ^ 2 = x -> sqrt x = u.
Proof. intros H <-. now apply sqrt_pow2, Rge_le, (related_zero Nonnegative). Qed.

Lemma sqrt_of_square x : sqrt (x ^ 2) = Rabs x.
Proof. rewrite <- pow2_abs. apply sqrt_pow2, Rabs_pos. Qed.

Lemma abs_unique x u : has_sign Nonnegative u -> u ^ 2 = x ^ 2 -> Rabs x = u.
Proof. rewrite <- sqrt_of_square. apply sqrt_unique. Qed.

Lemma ln_as_ln_abs x : has_sign Positive x -> ln x = ln_abs x.
Proof. intro H. apply related_zero in H. unfold ln_abs. now rewrite Rabs_right by now left. Qed.

Lemma ln_abs_exp x : ln_abs (exp x) = x.
Proof. rewrite <- ln_as_ln_abs by apply exp_sign. apply ln_exp. Qed.

Lemma exp_unique x u : has_sign Positive u -> ln u = x -> exp x = u.
Proof. intros H <-. now apply exp_ln, (related_zero Positive). Qed.

Fixpoint take_logarithm (e : expression) : expression :=
  match e with
  | Times a b => Plus (take_logarithm a) (take_logarithm b) | Opposite a => take_logarithm a
  | Inverse a => Opposite (take_logarithm a)
  | Raise a k => Times (Constant (Z.of_nat k)) (take_logarithm a)
  | Atom i => Atom i | _ => Constant 0
  end.

Fixpoint is_unit_monomial (masks : list mask) (e : expression) : bool :=
  match e with
  | Times a b => is_unit_monomial masks a && is_unit_monomial masks b
  | Opposite a | Inverse a | Raise a _ => is_unit_monomial masks a
  | Atom i => excludes_zero (lookup Any masks i) | Constant k => Z.eqb k 1 | _ => false
  end.

Lemma ln_abs_monomial masks atoms e : is_unit_monomial masks e = true ->
  given_signs masks atoms (ln_abs (evaluate atoms e) = evaluate (map ln_abs atoms) (take_logarithm e)).
Proof.
  intro H. apply given_signs_intro. intro signs.
  apply (@proj2 (0 < Rabs (evaluate atoms e))). unfold ln_abs at 1.
  induction e; simpl in *; try discriminate.
  - apply Z.eqb_eq in H. subst. rewrite Rabs_R1, ln_1. lra.
  - pose proof (excludes_zero_sound _ _ H (signs (Atom index))) as K. simpl in K.
    split; [now apply Rabs_pos_lt|]. clear - K. revert index K.
    induction atoms; intros [|i]; simpl; auto; tauto.
  - apply andb_prop in H. destruct H as [H K], (IHe1 H) as [? <-], (IHe2 K) as [? <-].
    rewrite Rabs_mult. auto using Rmult_lt_0_compat, ln_mult.
  - rewrite Rabs_Ropp. auto.
  - destruct (IHe H) as [? <-]. rewrite Rabs_inv. auto using Rinv_0_lt_compat, ln_Rinv.
  - destruct (IHe H) as [? <-]. rewrite <- RPow_abs, <- INR_IZR_INZ. auto using pow_lt, ln_pow.
Qed.

Lemma sign_increasing (f : R -> R) m a b :
  (a < b -> f a < f b) -> (b < a -> f b < f a) -> has_sign m (a - b) -> has_sign m (f a - f b).
Proof.
  intros L G H. destruct m; split_sign H; [| replace a with b by lra |]; select_sign.
Qed.

Lemma ln_order m a b :
  has_sign m (a - b) -> has_sign Positive a -> has_sign Positive b -> has_sign m (ln a - ln b).
Proof.
  rewrite !(related_zero Positive). intros. apply sign_increasing; auto; now apply ln_increasing.
Qed.

Lemma exp_order m x : has_sign m x -> has_sign m (exp x - 1).
Proof.
  intro H. rewrite <- exp_0. apply sign_increasing; try apply exp_increasing. now rewrite Rminus_0_r.
Qed.

Lemma power_order k m a b : has_sign m (a - b) ->
  has_sign Nonnegative a -> has_sign Nonnegative b -> has_sign m (a ^ S k - b ^ S k).
Proof.
  assert (G : forall x y, x >= 0 -> x < y -> x ^ S k < y ^ S k).
  { intros x y X Y. induction k; [simpl; lra|].
    apply (Rmult_le_0_lt_compat x y (x ^ S k)); auto; [|apply pow_le]; lra. }
  rewrite !(related_zero Nonnegative). intros. apply (sign_increasing (fun x => x ^ S k)); auto.
Qed.

Lemma ln_abs_sign m x : has_sign m (Rabs x - 1) -> has_sign Nonzero x -> has_sign m (ln_abs x).
Proof.
  intros H K. apply related_zero, Rabs_pos_lt in K. replace (ln_abs x) with (ln (Rabs x) - ln 1).
  - apply ln_order; auto; apply related_zero; simpl; lra.
  - rewrite ln_1. apply Rminus_0_r.
Qed.

Lemma max_as_abs a b : Rmax a b = (a + b + Rabs (a - b)) / 2.
Proof. unfold Rmax, Rabs. destruct (Rle_dec a b), (Rcase_abs (a - b)); lra. Qed.

Lemma min_as_abs a b : Rmin a b = (a + b - Rabs (a - b)) / 2.
Proof. unfold Rmin, Rabs. destruct (Rle_dec a b), (Rcase_abs (a - b)); lra. Qed.

Lemma tanh_as_exp x : tanh x = 1 - 2 / (1 + exp (2 * x)).
Proof.
  unfold tanh, sinh, cosh. replace (2 * x) with (x + x) by ring. rewrite exp_plus, exp_Ropp.
  pose proof (exp_pos x) as H. pose proof (Rmult_lt_0_compat _ _ H H). field. lra.
Qed.

Lemma if_true (P : Prop) a b : P -> if_then_else P a b = a.
Proof. unfold if_then_else. now destruct (ClassicalDedekindReals.sig_not_dec P). Qed.

Lemma if_false (P : Prop) a b : ~ P -> if_then_else P a b = b.
Proof. unfold if_then_else. now destruct (ClassicalDedekindReals.sig_not_dec P). Qed.

Lemma if_equivalent (P Q : Prop) a b : (P <-> Q) -> if_then_else P a b = if_then_else Q a b.
Proof. intro. destruct (classic P); [rewrite !if_true | rewrite !if_false]; tauto. Qed.

Lemma Int_part_IZR k : Int_part (IZR k) = k.
Proof. unfold Int_part. rewrite <- (tech_up (IZR k) (k + 1)); rewrite ?plus_IZR; lia || lra. Qed.

Lemma power_positive x y : has_sign Positive x -> power x y = exp (y * ln x).
Proof. intro H. now apply if_true, (related_zero Positive). Qed.

Lemma power_integer x k : power x (IZR k) = powerRZ x k.
Proof.
  unfold power. destruct (classic (0 < x)).
  - rewrite if_true by auto. symmetry. now apply powerRZ_Rpower.
  - rewrite if_false, if_true, Int_part_IZR; auto. now exists k.
Qed.

Lemma power_natural x k : power x (IZR (Z.of_nat k)) = x ^ k.
Proof. now rewrite power_integer, pow_powerRZ. Qed.

Lemma power_negative x k : power x (IZR (- Z.of_nat k)) = / x ^ k.
Proof. now rewrite power_integer, powerRZ_neg', pow_powerRZ. Qed.

Lemma power_zero x y : has_sign Zero x -> power x y = if_then_else (has_sign Zero y) 1 0.
Proof.
  intro H. apply related_zero in H. simpl in H. subst. destruct (Req_dec y 0) as [->|K].
  - rewrite power_integer, if_true; auto. now apply related_zero.
  - rewrite if_false by now rewrite related_zero. destruct (classic (integer y)) as [[k ->]|L].
    + rewrite power_integer. destruct k; simpl; [tauto|..];
      rewrite pow_i by apply Pos2Nat.is_pos; auto using Rinv_0.
    + unfold power. rewrite !if_false; auto; lra.
Qed.

Lemma ln_abs_root k x : has_sign Nonzero x -> ln_abs (root k x) = ln_abs x / IZR (Z.of_nat k).
Proof. intro H. rewrite root_nonzero by exact H. apply ln_abs_exp. Qed.

Lemma even_power_of_abs x k : Rabs x ^ (2 * k) = x ^ (2 * k).
Proof. now rewrite !pow_mult, pow2_abs. Qed.

Lemma zero_from_exp x : has_sign Zero (exp x - 1) -> has_sign Zero x.
Proof. rewrite !related_zero. simpl. intro. apply exp_inv. rewrite exp_0. lra. Qed.
