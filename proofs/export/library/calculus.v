(* Continuity, derivatives and the mean value theorem. *)

Definition has_derivative (f : R -> R) (x d : R) : Prop := derivable_pt_lim f x d.

Definition is_continuous (f : R -> R) (x : R) : Prop := continuity_pt f x.

Lemma derivative_exists f x d : has_derivative f x d -> ex_derive f x.
Proof. intro. exists d. now apply is_derive_Reals. Qed.

Lemma derivative_value f x d : has_derivative f x d -> Derive f x = d.
Proof. intro. now apply is_derive_unique, is_derive_Reals. Qed.

Lemma derivative_rewrite f x d e : has_derivative f x d -> d = e -> has_derivative f x e.
Proof. now intros ? <-. Qed.

Lemma derivative_nearby f g x d :
  has_derivative g x d -> locally x (fun y : R => f y = g y) -> has_derivative f x d.
Proof.
  intros H K. apply is_derive_Reals. apply is_derive_Reals in H. revert H.
  apply is_derive_ext_loc. revert K. apply filter_imp. auto.
Qed.

Lemma derivative_constant c x : has_derivative (fun _ => c) x 0.
Proof. apply derivable_pt_lim_const. Qed.

Lemma derivative_variable x : has_derivative (fun y => y) x 1.
Proof. apply derivable_pt_lim_id. Qed.

Lemma derivative_add f x d : has_derivative f x d -> forall g e, has_derivative g x e ->
  has_derivative (fun y => f y + g y) x (d + e).
Proof. intros. now apply derivable_pt_lim_plus. Qed.

Lemma derivative_subtract f x d : has_derivative f x d -> forall g e, has_derivative g x e ->
  has_derivative (fun y => f y - g y) x (d - e).
Proof. intros. now apply derivable_pt_lim_minus. Qed.

Lemma derivative_multiply f x d : has_derivative f x d -> forall g e, has_derivative g x e ->
  has_derivative (fun y => f y * g y) x (d * g x + f x * e).
Proof. intros. now apply derivable_pt_lim_mult. Qed.

Lemma derivative_compose f x d : has_derivative f x d -> forall g e, has_derivative g (f x) e ->
  has_derivative (fun y => g (f y)) x (e * d).
Proof. intros. now apply (derivable_pt_lim_comp f g). Qed.

Lemma derivative_opp x : has_derivative Ropp x (- (1)).
Proof. apply (derivable_pt_lim_opp id), derivable_pt_lim_id. Qed.

Lemma derivative_pow k x : has_derivative (fun y => y ^ k) x (IZR (Z.of_nat k) * x ^ pred k).
Proof. rewrite <- INR_IZR_INZ. apply derivable_pt_lim_pow. Qed.

Lemma derivative_inv x : has_sign Nonzero x -> has_derivative Rinv x (- / x ^ 2).
Proof. intro H. apply related_zero in H. apply is_derive_Reals. auto_derive; auto. now field. Qed.

Lemma derivative_ln x : has_sign Positive x -> has_derivative ln x (/ x).
Proof. intro. now apply derivable_pt_lim_ln, (related_zero Positive). Qed.

Lemma derivative_exp x : has_derivative exp x (exp x).
Proof. apply derivable_pt_lim_exp. Qed.

Lemma derivative_sqrt x : has_sign Positive x -> has_derivative sqrt x (/ (2 * sqrt x)).
Proof. intro. now apply derivable_pt_lim_sqrt, (related_zero Positive). Qed.

Lemma derivative_Rabs x : has_sign Nonzero x -> has_derivative Rabs x (x / Rabs x).
Proof.
  intros [[H _]|[[_ H]|[H _]]]; try discriminate; eapply derivative_rewrite.
  - now apply Rabs_derive_2.
  - rewrite Rabs_left by auto. field. lra.
  - now apply Rabs_derive_1.
  - rewrite Rabs_right by lra. field. lra.
Qed.

Lemma continuous_from_derivative f x d : has_derivative f x d -> is_continuous f x.
Proof. intro. apply derivable_continuous_pt. now exists d. Qed.

Lemma continuous_add f x : is_continuous f x -> forall g, is_continuous g x ->
  is_continuous (fun y => f y + g y) x.
Proof. intros. now apply continuity_pt_plus. Qed.

Lemma continuous_subtract f x : is_continuous f x -> forall g, is_continuous g x ->
  is_continuous (fun y => f y - g y) x.
Proof. intros. now apply continuity_pt_minus. Qed.

Lemma continuous_multiply f x : is_continuous f x -> forall g, is_continuous g x ->
  is_continuous (fun y => f y * g y) x.
Proof. intros. now apply continuity_pt_mult. Qed.

Lemma continuous_compose f x : is_continuous f x -> forall g, is_continuous g (f x) ->
  is_continuous (fun y => g (f y)) x.
Proof. intros. now apply (continuity_pt_comp f g). Qed.

Lemma continuous_Rabs x : is_continuous Rabs x.
Proof. apply Rcontinuity_abs. Qed.

Lemma continuous_sqrt x : is_continuous sqrt x.
Proof.
  destruct (Rle_lt_dec 0 x); [now apply continuity_pt_sqrt|].
  apply continuity_pt_ext_loc with (fun _ => 0); [|now apply continuity_pt_const].
  apply (locally_open (fun y => y < 0)); auto using open_lt.
  intros. symmetry. apply sqrt_neg_0. lra.
Qed.

Lemma nearby_sign f x : is_continuous f x -> forall m, has_sign m (f x) -> excludes_zero m = true ->
  locally x (fun y : R => has_sign m (f y)).
Proof.
  intros C m H K. apply continuity_pt_filterlim in C. apply (C (has_sign m)).
  destruct m as [n [] p]; try discriminate. destruct H as [[? ?]|[[? ?]|[? ?]]]; try discriminate.
  - apply (locally_open (fun y => y < 0)); auto using open_lt. now left.
  - apply (locally_open (fun y => 0 < y)); auto using open_gt. now right; right.
Qed.

Lemma nearby_everywhere (x : R) (P : R -> Prop) : (forall y, P y) -> locally x P.
Proof. apply filter_forall. Qed.

Lemma nearby_apply (x : R) (P Q : R -> Prop) : locally x (fun y : R => P y -> Q y) -> locally x P -> locally x Q.
Proof. intros H K. generalize (filter_and _ _ H K). apply filter_imp. tauto. Qed.

Lemma mean_value_increasing f (d : R -> R) a b :
  a < b -> is_continuous f a -> is_continuous f b ->
  (forall t, a < t < b -> has_derivative f t (d t)) -> exists t, a < t < b /\ f b = f a + d t * (b - a).
Proof.
  intros L A B D.
  destruct (MVT f id a b (fun t H => exist _ (d t) (D t H)) (fun t _ => exist _ 1 (derivable_pt_lim_id t)) L)
    as [t [H E]].
  - intros t [[?| <-] [?| ->]]; auto. now apply continuous_from_derivative with (d t), D.
  - intros. apply derivable_continuous_pt, derivable_pt_id.
  - exists t. split; auto. unfold derive_pt, id in E. simpl in E. lra.
Qed.

Lemma mean_value f (d : R -> R) s x m :
  m = Positive \/ m = Negative -> has_sign m (x - s) -> is_continuous f s -> is_continuous f x ->
  (forall t, has_sign m (t - s) -> has_sign m (x - t) ->
    has_derivative f t (d t) /\ (f x = f s + d t * (x - s) -> False)) -> False.
Proof.
  intros M L S X H. setoid_rewrite related_zero in H. apply related_zero in L.
  destruct M; subst; simpl in *;
  [destruct (mean_value_increasing f d s x) as [t [? ?]] | destruct (mean_value_increasing f d x s) as [t [? ?]]];
  auto; try lra; try (intros; apply H; lra); apply (H t); lra.
Qed.

(* A lower bound on ln that is exact only at 1. *)
Definition is_ln_bound (B : R -> R) : Prop := B 1 = 0 /\ forall u, 0 < u -> u <> 1 -> B u < ln u.

Lemma tangent_bound : is_ln_bound (fun u => 1 - 1 / u).
Proof.
  split; [lra|]. intros u H K. pose proof (exp_ineq1 (- ln u)) as L.
  rewrite exp_Ropp, exp_ln in L by auto. pose proof (ln_neq_0 u K H). lra.
Qed.

Lemma square_root_bound : is_ln_bound (fun u => 2 - 2 / sqrt u).
Proof.
  split; [rewrite sqrt_1; lra|]. intros u H K. pose proof (sqrt_lt_R0 u H) as P.
  assert (E : sqrt u * sqrt u = u) by (apply sqrt_sqrt; lra).
  assert (N : sqrt u <> 1) by (intro L; rewrite L in E; lra).
  pose proof (proj2 tangent_bound _ P N) as L. simpl in L. rewrite <- E at 2. rewrite ln_mult; lra.
Qed.

Lemma pade_bound : is_ln_bound (fun u => (u - 1) * (5 * u + 1) / (2 * u * (u + 2))).
Proof.
  split; [lra|]. intros u H K.
  pose (f t := ln t - (t - 1) * (5 * t + 1) / (2 * t * (t + 2))).
  pose (d t := (t - 1) ^ 3 / (t * (t + 2)) ^ 2).
  assert (D : forall t, 0 < t -> has_derivative f t (d t)).
  { intros t T. apply is_derive_Reals. unfold f, d. auto_derive; [repeat split; nra | field; lra]. }
  assert (Z : f 1 = 0) by (unfold f; rewrite ln_1; lra).
  assert (S : forall t, 0 < t -> t <> 1 -> exists c, 0 < c /\ d t = c * (t - 1)).
  { intros t T N. exists (((t - 1) / (t * (t + 2))) ^ 2). split; [|unfold d; field; lra].
    rewrite <- Rsqr_pow2. apply Rlt_0_sqr, Rmult_integral_contrapositive. split; [lra | apply Rinv_neq_0_compat; nra]. }
  assert (C : forall t, 0 < t -> is_continuous f t) by eauto using continuous_from_derivative.
  enough (0 < f u) by (unfold f in *; lra).
  destruct (Rdichotomy _ _ K);
  [destruct (mean_value_increasing f d u 1) as [t [? E]] | destruct (mean_value_increasing f d 1 u) as [t [? E]]];
  try (intros; apply C || apply D); try lra; destruct (S t) as [c [? F]]; try lra; rewrite F in E;
  assert (0 < c * ((t - 1) * (u - 1))) by (apply Rmult_lt_0_compat; nra); lra.
Qed.

Lemma gap_nonnegative B : is_ln_bound B -> forall w u,
  has_sign Nonnegative w -> has_sign Positive u -> has_sign Nonnegative (w * (ln u - B u)).
Proof.
  intros [Z L] w u W U. apply (sign_multiply Nonnegative Nonnegative); auto.
  apply related_zero in U. apply related_zero. simpl.
  destruct (Req_dec u 1) as [->|K]; [rewrite ln_1 | specialize (L u U K)]; lra.
Qed.

Lemma gap_positive B : is_ln_bound B -> forall w u, has_sign Nonnegative w -> has_sign Positive u ->
  has_sign Nonzero (w * (u - 1)) -> has_sign Positive (w * (ln u - B u)).
Proof.
  intros [Z L] w u. rewrite !related_zero. simpl. intros W U K. apply Rmult_neq_0_reg in K.
  specialize (L u U). apply Rmult_lt_0_compat; lra.
Qed.

Lemma nearby_sign_change u x d : has_derivative u x d -> u x = 0 -> d <> 0 ->
  ~ locally x (fun y : R => 0 <= u y).
Proof.
  intros D Z N [e H]. pose proof (cond_pos e).
  apply N, (deriv_minimum u (x - e) (x + e) x (exist _ d D)); try lra.
  intros y ? ?. rewrite Z. apply H, Rabs_def1; unfold minus, plus, opp; simpl; lra.
Qed.

Lemma domain_ends u x d : has_derivative u x d -> has_sign Zero (u x) -> has_sign Nonzero d ->
  ~ locally x (fun y : R => 0 <= u y).
Proof. rewrite !related_zero. apply nearby_sign_change. Qed.

Lemma one_sided_derivative u x d p e : has_derivative u x d -> u x = 0 -> d <> 0 ->
  has_derivative p x e -> (forall y, 0 <= u y -> p y = 0) -> e = 0.
Proof.
  intros U Z N P H. apply NNPP. intro E.
  destruct (U (Rabs d)) as [a A]; [now apply Rabs_pos_lt|].
  destruct (P (Rabs e)) as [b B]; [now apply Rabs_pos_lt|].
  assert (exists h, Rabs h < a /\ Rabs h < b /\ 0 < h * d) as [h [Ha [Hb S]]].
  { pose proof (Rmin_l a b). pose proof (Rmin_r a b). pose proof (Rmin_stable_in_posreal a b).
    destruct (Rdichotomy _ _ N); [exists (- (Rmin a b / 2)); rewrite Rabs_Ropp | exists (Rmin a b / 2)];
    rewrite Rabs_right by lra; nra. }
  assert (K : h <> 0) by nra. specialize (A h K Ha). specialize (B h K Hb).
  rewrite !H in B; [| lra |].
  - replace ((0 - 0) / h - e) with (- e) in B by now field. rewrite Rabs_Ropp in B. lra.
  - replace (u (x + h)) with (h * ((u (x + h) - u x) / h)) by (rewrite Z; now field).
    revert A. generalize ((u (x + h) - u x) / h). intros q A. apply Rabs_def2 in A.
    unfold Rabs in A. destruct (Rcase_abs d); [assert (h < 0) by nra | assert (0 < h) by nra]; nra.
Qed.

(* A function has no derivative where it switches between two with different slopes. *)
Lemma corner (f : R -> R) u x d : has_derivative u x d ->
  forall g a, has_derivative g x a -> forall h b, has_derivative h x b ->
  has_sign Zero (u x) -> has_sign Nonzero d -> has_sign Nonzero (a - b) ->
  (forall y, has_sign Nonnegative (u y) -> f y = g y) ->
  (forall y, has_sign Nonpositive (u y) -> f y = h y) -> ~ ex_derive f x.
Proof.
  intros U g a G h b H. setoid_rewrite related_zero. simpl. intros Z N J A B [e F].
  apply is_derive_Reals in F.
  assert (e - a = 0).
  { apply (one_sided_derivative u x d (fun y => f y - g y)); auto using derivative_subtract.
    intros. rewrite A; lra. }
  assert (e - b = 0).
  { apply (one_sided_derivative (fun y => - u y) x (- d) (fun y => f y - h y));
    auto using derivative_subtract; try lra. now apply derivable_pt_lim_opp. intros. rewrite B; lra. }
  lra.
Qed.

Lemma intermediate_value f a b : has_sign Positive (b - a) -> has_sign Negative (f a * f b) ->
  (forall x, has_sign Positive (x - (a - (b - a))) -> has_sign Positive (b + (b - a) - x) -> is_continuous f x) ->
  forall P : Prop,
  (forall x, has_sign Positive (x - (a - (b - a))) -> has_sign Positive (b + (b - a) - x) ->
    has_sign Zero (f x) -> P) -> P.
Proof.
  setoid_rewrite related_zero. simpl. intros L S C P H. destruct (Rlt_le_dec (f a) 0).
  - destruct (Ranalysis5.IVT_interv f a b) as [x [? ?]]; try nra; [intros; apply C | apply (H x)]; lra.
  - assert (f b < 0 /\ 0 < f a) by (destruct (Req_dec (f a) 0) as [E|]; [rewrite E in S|]; nra).
    destruct (Ranalysis5.IVT_interv (fun x => - f x) a b) as [x [? ?]]; try lra;
    [intros; apply continuity_pt_opp, C | apply (H x)]; lra.
Qed.
